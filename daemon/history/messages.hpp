#pragma once

#include "daemon/alerts/messages.hpp"
#include "daemon/analysis/messages.hpp"
#include "daemon/api/messages.hpp"
#include "sweeps/spec/sweep_identity.hpp"

namespace sweepd {

struct ChangePointView {
  std::int64_t run = 0;
  std::int64_t previous_run = 0;
  std::optional<double> ratio;
  Verdict verdict = Verdict::kRegressed;
  bool host_changed = false;
  std::vector<Difference> host_changes;
  Strings setting_changes;
  SWEEPD_FIELDS(run, previous_run, ratio, verdict, host_changed, host_changes, setting_changes);
};

struct TrackView : SeriesView {
  std::vector<std::int64_t> runs;
  std::vector<double> values;
  std::vector<ChangePointView> change_points;
  std::size_t count = 0;  ///< Of its values, with any that are left out.
  Strings gpus;           ///< For each value, if the sweep has used GPU slots.
  SWEEPD_FIELDS_AFTER(SeriesView, runs, values, change_points, count, gpus);
};

struct PastRun {
  std::int64_t id = 0;
  std::string label;
  std::string submitted_at;
  RunState state = RunState::kSucceeded;
  Text commit;
  StringMap commits;          ///< By config, where they differ.
  Text line;                  ///< Absent for a run that moves no level.
  Omitted<bool> is_compared;  ///< In a history: whether the values include this run's.
  SWEEPD_FIELDS(id, label, submitted_at, state, commit, commits, line, is_compared);
};

struct HistoryView {
  std::string sweep;
  std::string directory;
  std::string user;
  Text line;  ///< That the values are of. Absent for a sweep that has none.
  std::vector<PastRun> runs;
  std::vector<TrackView> benchmarks;
  SWEEPD_FIELDS(sweep, directory, user, line, runs, benchmarks);
};

struct AskHistory : SweepName {
  static constexpr auto kName = "history";
  using Reply = HistoryView;
  Text user;
  std::optional<std::int64_t> limit;
  std::string config;
  std::string benchmark;
  Text min_effect;
  std::optional<std::int64_t> latest;  ///< Give only that many values of each benchmark.
  Text branch;
  bool all = false;  ///< The values of every run, on whichever line.
  Strings metric;
  SWEEPD_FIELDS_AFTER(SweepName, user, limit, config, benchmark, min_effect, latest, branch, all, metric);
};

struct ReadHistory : DatabaseReading {
  static constexpr auto kName = "history";
  using Reply = HistoryView;
  SweepIdentity sweep;
  int limit = 0;
  std::string config;
  std::string benchmark;
  std::optional<double> min_effect;
  std::optional<std::int64_t> latest;
  Text branch;
  bool all = false;  ///< The values of every run, on whichever line.
  Strings metric;
  SWEEPD_FIELDS_AFTER(DatabaseReading, sweep, limit, config, benchmark, min_effect, latest, branch, all,
                      metric);
};

struct ExportedRun : PastRun {
  std::map<std::string, Variables> variables;  ///< By config.
  Strings matrix_keys;                         ///< Of all its cells, as flat_matrix() names them.
  SWEEPD_FIELDS_AFTER(PastRun, variables, matrix_keys);
};

/// With a key such as "matrix.batch" for each value, and "matrix.model.name" for a member of a mapping.
inline Json flat_matrix(const Json& matrix, const std::string& prefix = "matrix.") {
  Json flat = Json::object();
  for (const auto& item : matrix.items()) {
    if (item.value().is_object()) {
      flat.update(flat_matrix(item.value(), prefix + item.key() + "."));
    } else {
      flat[prefix + item.key()] = item.value();
    }
  }
  return flat;
}

/// The runs of a sweep that have ended, oldest first.
struct AskSweepRuns : SweepName {
  static constexpr auto kName = "sweep-runs";
  using Reply = std::vector<ExportedRun>;
  Text user;
  SWEEPD_FIELDS_AFTER(SweepName, user);
};

struct ReadSweepRuns : ReadHistory {
  static constexpr auto kName = "sweep-runs";
  using Reply = std::vector<ExportedRun>;
};

/// A sweep, as the dashboard lists it.
struct SweepCard {
  RunSummary latest;
  std::string directory;
  std::vector<AlertView> alerts;  ///< The open ones.
  std::vector<double> trend;      ///< Of the geometric mean, where more is worse and the first is 1.
  Text kind;                      ///< Of host, in a history place. `directory` is then the place.
  SWEEPD_FIELDS(latest, directory, alerts, trend, kind);
};

struct AskSweeps : Nothing {
  static constexpr auto kName = "sweeps";
  using Reply = std::vector<SweepCard>;
};

struct ReadSweeps : DatabaseReading {
  static constexpr auto kName = "sweeps";
  using Reply = std::vector<SweepCard>;
};

/// A sweep's page in the dashboard.
struct SweepPage {
  struct Night : PastRun {
    std::vector<Difference> host_changes;  ///< Since the one before.
    SWEEPD_FIELDS_AFTER(PastRun, host_changes);
  };
  /// One benchmark and metric, with a track for each config.
  struct Chart {
    std::string benchmark;
    std::vector<TrackView> tracks;
    std::vector<std::int64_t> alerts;
    SWEEPD_FIELDS(benchmark, tracks, alerts);
  };
  /// The same sweep on another kind of host.
  struct OtherKind {
    std::string kind;
    std::vector<Night> runs;
    std::vector<Chart> charts;
    SWEEPD_FIELDS(kind, runs, charts);
  };

  std::string sweep;
  std::string directory;
  std::string user;
  std::vector<Night> runs;
  std::vector<AlertView> alerts;
  Strings benchmarks;         ///< Each with its metric.
  std::vector<Chart> charts;  ///< Of the one that was asked for, and then of those most worth seeing.
  std::map<std::string, Strings> alerted;  ///< By an alert's id: its benchmarks, as `benchmarks` names them.
  Text kind;                               ///< As a SweepCard has it.
  std::vector<OtherKind> other_kinds;
  Text commit_link_prefix;
  SWEEPD_FIELDS(kind, other_kinds, sweep, directory, user, runs, alerts, benchmarks, charts, alerted,
                commit_link_prefix);
};

struct AskSweepPage {
  static constexpr auto kName = "sweep-page";
  using Reply = SweepPage;
  RunName run;  ///< Any of the sweep's.
  std::string benchmark;
  SWEEPD_FIELDS(run, benchmark);
};

struct ReadSweepPage : DatabaseReading {
  static constexpr auto kName = "sweep-page";
  using Reply = SweepPage;
  std::int64_t run = 0;
  std::string benchmark;
  SWEEPD_FIELDS_AFTER(DatabaseReading, run, benchmark);
};

}  // namespace sweepd
