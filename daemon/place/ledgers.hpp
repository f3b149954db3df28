#pragma once

#include <set>

#include "daemon/core/events.hpp"
#include "daemon/core/host.hpp"
#include "daemon/place/messages.hpp"

namespace sweepd {

/// Whose rights and credentials a place is used with.
struct PlaceVisitor {
  Submitter user;
  Variables access;
  Variables environment;  ///< Of a client that is waiting, if there is one.
};

/// The folder or the bucket that a user means, always spelt alike. Throws for any other address.
std::string place_named(const std::string& given, const std::string& directory);

/// What a host has decided, from a ledger's entries up to `after`.
struct LedgerNews {
  std::int64_t after = 0;
  std::vector<Alert> alerts;  ///< New ones, and those that have changed.
  RunId run = 0;              ///< That is ending, if any.
  RunState state = RunState::kSucceeded;
};

/// Keeps this host's copies of ledgers up to date, and adds to them. A ledger is a row of numbered entries,
/// and only one host can add each number. So its hosts take turns as the runs of one host do, and hold no
/// lock that a pod could die with. Every call throws if the place cannot be used.
class Ledgers {
 public:
  Ledgers(const Host& host, Store& store, const Events& events)
      : host_(host), store_(store), events_(events) {}

  Async<PlaceSurvey> survey(PlaceVisitor visitor, SurveyPlace request);
  /// Catches up all that a survey finds.
  Async<std::vector<Ledger>> open_all(PlaceVisitor visitor, SurveyPlace request, Strings& warnings);
  /// Takes in the entries that are new. Returns warnings.
  Async<Strings> catch_up(PlaceVisitor visitor, LedgerId id);
  /// Fetches the launches of those runs and, with `has_others`, the runs that are on no line. Returns what is
  /// wrong with each that the place cannot give.
  Async<Strings> complete(PlaceVisitor visitor, LedgerId id, std::vector<RunRow> runs,
                          bool has_others = false);
  /// For the runs of other hosts that have their line's accepted answers.
  Async<> fetch_accepted_answers(PlaceVisitor visitor, LedgerId id);

  /// Returns warnings.
  Async<Strings> keep_bundle(PlaceVisitor visitor, LedgerId id, RunId run, RunState state);
  /// Adds an entry, and catches up. False if another host's came first, so that the news may be out of date.
  Async<bool> add(PlaceVisitor visitor, LedgerId id, LedgerNews news);

 private:
  [[nodiscard]] AtPlace at_place(const PlaceVisitor& visitor, LedgerId id) const;

  const Host& host_;
  Store& store_;
  const Events& events_;
  std::set<LedgerId> completing_;
  std::set<LedgerId> adding_;
  Signal done_;
};

}  // namespace sweepd
