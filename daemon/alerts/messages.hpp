#pragma once

#include "daemon/analysis/messages.hpp"
#include "daemon/api/messages.hpp"
#include "envmgr/environment.hpp"
#include "results/alert.hpp"

namespace sweepd {

struct AlertedBenchmark : JobCell {
  std::string benchmark;
  std::string variant;
  std::string metric;
  std::string unit;
  Verdict verdict = Verdict::kRegressed;
  std::optional<double> ratio;
  double level = 0;
  std::optional<double> value;
  bool recovered = false;
  std::optional<FailureShares> failures;
  Text difference;  ///< For an answer.
  SWEEPD_FIELDS_AFTER(JobCell, benchmark, variant, metric, unit, verdict, ratio, level, value, recovered,
                      failures, difference);

  [[nodiscard]] SeriesView series() const { return {*this, benchmark, variant, metric, unit}; }
};

struct AlertView {  // NOLINT(bugprone-exception-escape): as any holder of a Json.
  std::int64_t id = 0;
  std::string sweep;
  std::string user;
  Text branch;
  AlertState state = AlertState::kOpen;
  std::string config;
  std::int64_t last_good_run = 0;
  std::int64_t first_run = 0;
  std::string since;
  Json culprit;  ///< A commit, or a list of package changes.
  Text cause;
  Text note;
  std::vector<AlertedBenchmark> benchmarks;
  std::vector<Difference> host_changes;
  Strings news;
  std::vector<std::int64_t> follow_ups;
  bool following_up = false;
  Text last_good_commit;
  Text bad_commit;
  std::vector<Difference> build_changes;
  // Of one in a history place.
  Omitted<std::string> history;
  Omitted<std::string> kind;
  SWEEPD_FIELDS(history, kind, id, sweep, user, branch, state, config, last_good_run, first_run, since,
                culprit, cause, note, benchmarks, host_changes, news, follow_ups, following_up,
                last_good_commit, bad_commit, build_changes);

  [[nodiscard]] bool is_of_answers() const { return !benchmarks.empty() && benchmarks.front().difference; }
};

/// In the view of a run: those that are open on its line, and that it or an earlier run raised.
struct AlertsSection {
  std::vector<AlertView> alerts;
  SWEEPD_FIELDS(alerts);
};

struct ListAlerts : SweepName {
  static constexpr auto kName = "alerts";
  using Reply = std::vector<AlertView>;
  Text user;
  bool all = false;
  SWEEPD_FIELDS_AFTER(SweepName, user, all);
};

struct AcknowledgeAlerts : FromSubmitter {
  static constexpr auto kName = "ack";
  using Reply = std::vector<AlertView>;
  Strings ids;
  Text note;
  Text history;
  SWEEPD_FIELDS_AFTER(FromSubmitter, ids, note, history);
};

/// Gives the confirmations that a run has set off that run's priority.
struct AwaitConfirmations {
  static constexpr auto kName = "confirmations";
  using Reply = std::vector<std::int64_t>;  ///< The runs among them that have not ended.
  RunName run;
  SWEEPD_FIELDS(run);
};

struct FindDescendants {
  static constexpr auto kName = "find-descendants";
  static constexpr bool kMayRepeat = true;
  static constexpr Seconds kTimeout{600};
  using Reply = Strings;
  EnvRequest tools;
  std::string commit;
  Strings candidates;
  SWEEPD_FIELDS(tools, commit, candidates);
};

struct Judgement {
  struct Cell {
    Strings names;        ///< Its config, job, name, matrix and slot.
    std::string figures;  ///< Base64.
    std::size_t launches = 0;
    std::vector<std::size_t> given;
    SWEEPD_FIELDS(names, figures, launches, given);
  };
  std::vector<Cell> summary;
  std::vector<Alert> alerts;  ///< New suspicions, with no id, and those whose series have changed.
  SWEEPD_FIELDS(summary, alerts);
};

/// Summarises a run, and judges it if it is the latest of its line.
struct JudgeRun : DatabaseReading {
  static constexpr auto kName = "judge";
  using Reply = Judgement;
  std::int64_t run = 0;
  SWEEPD_FIELDS_AFTER(DatabaseReading, run);
};

}  // namespace sweepd
