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
  std::string log;
  SWEEPD_FIELDS(title, state, reason, log);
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

/// What a report shows. The page, the dashboard and the Markdown are all made from it.
struct ReportData {
  RunOverview run;
  std::string answer;
  std::optional<ComparisonSummary> comparison;
  std::vector<ReportRow> benchmarks;
  // Of a search, in place of those two.
  Json bisection;
  Omitted<std::string> findings;  ///< Markdown.
  std::vector<ReportedProblem> problems;
  std::size_t problems_left_out = 0;
  std::vector<MonitorChart> monitor;
  bool files_removed = false;
  std::vector<Curve> curves;
  std::size_t curves_left_out = 0;
  SWEEPD_FIELDS(run, answer, comparison, benchmarks, bisection, findings, problems, problems_left_out,
                monitor, files_removed, curves, curves_left_out);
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
