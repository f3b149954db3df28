#pragma once

#include "daemon/api/messages.hpp"
#include "daemon/protocol/operations.hpp"
#include "db/ledger_store.hpp"
#include "results/alert.hpp"
#include "runners/host/tuner.hpp"

namespace sweepd {

/// In the request for a run, or to acknowledge an alert.
struct PlaceWish {
  Text history;
  SWEEPD_FIELDS(history);
};

/// In the view of a run that has a history place.
struct PlaceSection {
  struct Kept {
    std::string place;
    std::string kind;
    SWEEPD_FIELDS(place, kind);
  };
  Omitted<Kept> history;
  SWEEPD_FIELDS(history);
};

struct LedgerView {
  std::int64_t id = 0;
  std::string sweep;
  std::string kind;
  SWEEPD_FIELDS(id, sweep, kind);
};

struct OpenedPlace {
  std::vector<LedgerView> ledgers;  ///< The one with the latest run first.
  Strings warnings;
  SWEEPD_FIELDS(ledgers, warnings);
};

/// Brings the caller's copy of a place up to date.
struct OpenPlace : FromSubmitter {
  static constexpr auto kName = "open-history";
  using Reply = OpenedPlace;
  std::string history;
  std::string sweep;      ///< Empty: all of them.
  bool launches = false;  ///< Of every run, and not only of those that the gate needs.
  SWEEPD_FIELDS_AFTER(FromSubmitter, history, sweep, launches);
};

/// The runs of a run's ledger that have uploads or messages yet to deliver.
struct AskUndelivered {
  static constexpr auto kName = "undelivered";
  using Reply = std::vector<std::int64_t>;
  RunName run;
  SWEEPD_FIELDS(run);
};

struct FindKind : TuneRequest {
  static constexpr auto kName = "find-kind";
  using Reply = std::string;
};

/// What all operations on a place have. It holds credentials, so it is never stored or logged.
struct AtPlace {
  static constexpr auto kProgram = kTransferProgram;
  static constexpr Seconds kTimeout{3600};
  std::string address;
  Variables access;
  std::string id;  ///< That the place must still have. Empty if it is not known.
  LedgerName ledger;
  SWEEPD_FIELDS(address, access, id, ledger);
};

struct PlaceSurvey {
  std::string id;
  bool is_new = false;
  std::vector<LedgerName> ledgers;
  SWEEPD_FIELDS(id, is_new, ledgers);
};

/// Lists the ledgers of `ledger.sweep`, or of those alerts, or else all.
struct SurveyPlace : AtPlace {
  static constexpr auto kName = "survey-place";
  using Reply = PlaceSurvey;
  bool may_create = false;
  std::vector<std::int64_t> alerts;
  SWEEPD_FIELDS_AFTER(AtPlace, may_create, alerts);
};

struct ReadEntries : AtPlace {
  static constexpr auto kName = "read-entries";
  /// Some entries, each as its number, its name and its parts. Names that are those of the entry before are
  /// left out.
  using Part = Json;
  using Reply = Strings;  ///< Warnings.
  std::int64_t after = 0;
  SWEEPD_FIELDS_AFTER(AtPlace, after);
};

struct FetchBundles : AtPlace {
  static constexpr auto kName = "fetch-bundles";
  using Part = Json;
  using Reply = Strings;  ///< What is wrong with each that it could not give.
  Strings names;          ///< As bundle_name() gives them.
  /// If given, it adds those of the runs on no line, but for these.
  std::optional<Strings> known;
  SWEEPD_FIELDS_AFTER(AtPlace, names, known);
};

inline std::string bundle_name(const RunRow& run) { return formatted("{}-{}.bundle", run.token, run.epoch); }

struct FetchAnswers : AtPlace {
  static constexpr auto kName = "fetch-answers";
  using Reply = Nothing;
  std::string accepted;  ///< As the database holds them.
  Path folder;
  SWEEPD_FIELDS_AFTER(AtPlace, accepted, folder);
};

/// These two read the database with the daemon's rights, and then write with the user's.
struct WritingToPlace : AtPlace {
  Path database;
  Identity user;
  std::int64_t run = 0;  ///< 0 for an acknowledgement.
  RunState state = RunState::kSucceeded;
  SWEEPD_FIELDS_AFTER(AtPlace, database, user, run, state);
};

/// Adds a run's bundle, and the files of the answers that it has accepted.
struct KeepBundle : WritingToPlace {
  static constexpr auto kName = "keep-bundle";
  using Reply = Strings;  ///< Warnings.
};

struct AddEntry : WritingToPlace {
  static constexpr auto kName = "add-entry";
  using Reply = Nothing;  ///< Also if another host has added one of that number.
  std::int64_t ledger_id = 0;
  std::int64_t number = 0;
  std::string entry_id;
  std::vector<Alert> alerts;
  SWEEPD_FIELDS_AFTER(WritingToPlace, ledger_id, number, entry_id, alerts);
};

}  // namespace sweepd
