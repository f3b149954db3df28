#pragma once

#include <optional>

#include "daemon/analysis/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/history/messages.hpp"
#include "daemon/protocol/hold.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/protocol/wire.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

constexpr const char* kDashboardProgram = "sweepd-dashboard";

struct ReportRow : ComparisonRow {
  struct Launches {
    std::vector<int> rounds;
    std::vector<double> values;
    SWEEPD_FIELDS(rounds, values);
  };
  struct Past {
    std::string config;
    std::vector<std::int64_t> runs;
    std::vector<double> values;
    std::vector<ChangePointView> changes;
    SWEEPD_FIELDS(config, runs, values, changes);
  };

  Launches after;
  Omitted<Launches> before;
  Omitted<std::vector<Past>> history;
  SWEEPD_FIELDS_AFTER(ComparisonRow, after, before, history);
};

struct ReportedProblem {
  std::string title;
  TaskState state = TaskState::kFailed;
  std::string reason;
  bool was_run_again = false;
  std::string log;
  std::size_t count = 1;  ///< With those that failed alike.
  Strings others;         ///< The titles of the first of those.
  SWEEPD_FIELDS(title, state, reason, was_run_again, log, count, others);
};

struct MonitorChart {
  using Columns = std::map<std::string, std::vector<std::optional<double>>>;
  std::string title;
  Strings disturbances;
  Columns host;
  std::map<std::string, Columns> gpus;
  SWEEPD_FIELDS(title, disturbances, host, gpus);
};

/// One metric along a numeric key.
struct Curve {
  /// By column. Where a config failed, its median is absent.
  struct Line {
    std::string config;
    std::vector<std::optional<double>> medians;
    std::vector<std::optional<double>> lows;
    std::vector<std::optional<double>> highs;
    std::vector<std::size_t> failed;  ///< Launches that gave no value.
    SWEEPD_FIELDS(config, medians, lows, highs, failed);
  };
  std::string title;
  std::string key;
  std::string metric;
  std::string unit;
  Better better = Better::kLower;
  std::vector<std::optional<double>> places;  ///< Rising. The last is absent if it is "inf".
  std::vector<Line> lines;
  SWEEPD_FIELDS(title, key, metric, unit, better, places, lines);
};

/// The rows and the curves of some metrics.
struct MetricPart {
  std::vector<ReportRow> benchmarks;
  std::vector<Curve> curves;
  std::size_t curves_left_out = 0;
  SWEEPD_FIELDS(benchmarks, curves, curves_left_out);
};

/// What a run has found, apart from whether it ran.
struct FindingView {
  std::optional<GateState> gate;  ///< Absent for a bisection and an explanation.
  std::string name;               ///< "regression"
  std::string summary;
  SWEEPD_FIELDS(gate, name, summary);
};

struct AskFinding {
  static constexpr auto kName = "finding";
  using Reply = std::optional<FindingView>;  ///< Nothing for a run that has not ended.
  RunName run;
  SWEEPD_FIELDS(run);
};

struct ReadFinding : CompareRuns {
  static constexpr auto kName = "finding";
  using Reply = std::optional<FindingView>;
};

/// What a report shows. The page, the dashboard and the Markdown are all made from it.
struct ReportData : MetricPart {
  RunOverview run;
  std::string answer;
  std::optional<ComparisonSummary> comparison;
  // Of a search, in place of that and the rows.
  Json bisection;
  Omitted<std::string> findings;  ///< Markdown.
  std::vector<ReportedProblem> problems;
  std::size_t problems_left_out = 0;
  std::vector<MonitorChart> monitor;
  bool files_removed = false;
  Strings asked_metrics;  ///< In place of the main ones.
  Strings metrics;        ///< All that the run has stored.
  /// By its name: each of those that is not among the rows already, as far as there is room.
  std::map<std::string, MetricPart> other_metrics;
  SWEEPD_FIELDS_AFTER(MetricPart, run, answer, comparison, bisection, findings, problems, problems_left_out,
                      monitor, files_removed, asked_metrics, metrics, other_metrics);
};

struct AskReport {
  static constexpr auto kName = "report";
  using Reply = std::string;  ///< A ReportData, as JSON.
  RunName run;
  std::optional<RunName> baseline_run;
  Strings metric;
  SWEEPD_FIELDS(run, baseline_run, metric);
};

struct GatherReport : CompareRuns {
  static constexpr auto kName = "report";
  using Reply = std::string;  ///< The page for a run that is ending, and else its data.
  RunOverview overview;
  std::optional<RunFindings> findings;
  bool is_ending = false;
  SWEEPD_FIELDS_AFTER(CompareRuns, overview, findings, is_ending);
};

/// Replaces a published page, if it is still that of the run that was submitted then.
struct RenewReport {
  static constexpr auto kName = "renew-report";
  static constexpr bool kMayRepeat = true;
  using Reply = bool;
  Path file;
  std::string submitted_at;
  std::string page;
  SWEEPD_FIELDS(file, submitted_at, page);
};

struct MetricsView {
  using Counts = std::map<std::string, std::int64_t>;
  Counts runs;
  Counts tasks;
  Counts attempts;
  Counts uploads;
  Counts environments;
  Text held;
  Omitted<HoldKind> held_kind;
  Bytes disk_free = 0;
  Bytes disk_reserve = 0;
  Bytes database_size = 0;
  // By the sweep's name.
  Counts open_alerts;
  Counts last_runs;  ///< When they ended, in seconds since 1970.
  Counts last_successes;
  SWEEPD_FIELDS(runs, tasks, attempts, uploads, environments, held, held_kind, disk_free, disk_reserve,
                database_size, open_alerts, last_runs, last_successes);
};

struct AskMetrics : Nothing {
  static constexpr auto kName = "metrics";
  using Reply = MetricsView;
};

struct TallyDatabase : DatabaseReading {
  static constexpr auto kName = "tally";
  using Reply = MetricsView;
};

/// Whoever may use the socket may read all that the dashboard shows.
struct AskDashboardToken : Nothing {
  static constexpr auto kName = "dashboard-token";
  using Reply = std::string;
};

struct ServeDashboard {
  static constexpr auto kName = "serve";
  std::string socket;
  std::string listen = "127.0.0.1:8765";
  Strings hosts;
  bool json = false;
  bool no_token = false;
  Strings places;
  SWEEPD_FIELDS(socket, listen, hosts, json, no_token, places);
};

}  // namespace sweepd
