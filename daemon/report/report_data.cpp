#include "daemon/report/report_data.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/analysis/compared_run.hpp"
#include "daemon/analysis/past.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/history/change_points.hpp"
#include "daemon/history/history.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/report/curves.hpp"
#include "daemon/report/problems.hpp"
#include "daemon/report/report_text.hpp"
#include "db/database.hpp"
#include "db/run_store.hpp"
#include "db/sample_reader.hpp"
#include "db/step_store.hpp"
#include "db/store.hpp"
#include "db/task_store.hpp"
#include "results/stats/comparison.hpp"
#include "results/stats/samples.hpp"
#include "runners/host/telemetry.hpp"
#include "runners/step.hpp"
#include "runners/step_log.hpp"
#include "sweeps/plan/plan.hpp"

namespace sweepd {
namespace {

// They keep a report quick to write and to open.
constexpr Bytes kLogTail = 4 * kKiB;
constexpr int kMostAttemptsRead = 20'000;
constexpr std::size_t kMostMonitored = 200;
constexpr std::size_t kMostMonitorPoints = 40'000;
constexpr std::size_t kMostHistoryLaunches = 400'000;

std::vector<double> rounded(std::vector<double> values) {
  std::transform(values.begin(), values.end(), values.begin(), to_six_digits);
  return values;
}

ReportRow::Launches launches_view(const std::vector<Launch>& launches) {
  std::vector<int> rounds;
  std::vector<double> values;
  for (const Launch& launch : launches) {
    rounds.push_back(launch.round);
    values.push_back(launch.value);
  }
  return {rounds, rounded(values)};
}

/// By column, and thinned to about `most` points.
template <typename Sample>
MonitorChart::Columns columns_of(const std::vector<Sample>& samples, std::size_t most) {
  MonitorChart::Columns columns;
  for (std::size_t at = 0; at < samples.size(); at += samples.size() / most + 1) {
    const Json sample = samples[at];
    for (const char* key : {"time", "cpu", "graphics_clock", "memory_clock", "power", "temperature"}) {
      if (sample.contains(key))
        columns[key].push_back(sample[key].is_null() ? std::nullopt
                                                     : std::optional(to_six_digits(sample[key])));
    }
  }
  return columns;
}

class ReportReader {
 public:
  explicit ReportReader(GatherReport request)
      : request_(std::move(request)),
        layout_{request_.database.parent_path()},
        store_(request_.database, ReadOnly()),
        run_(store_.runs.get(request_.run)),
        spec_(store_.runs.spec(run_.id)) {}

  ReportData read() {
    ReportData data;
    data.run = request_.overview;
    data.files_removed = run_.files_removed;
    data.asked_metrics = request_.metrics;
    if (!request_.findings) {
      add_comparison(data);
      add_other_metrics(data);
    }
    const std::vector<TaskRow> attempts = store_.tasks.attempts(run_.id, 0, kMostAttemptsRead);
    add_problems(data, attempts);
    add_monitor(data, attempts);
    data.answer = request_.findings ? request_.findings->answer : report_answer(data);
    if (request_.findings) {
      data.bisection = request_.findings->result;
      data.findings = request_.findings->markdown;
    }
    return data;
  }

 private:
  void add_comparison(ReportData& data) {
    constexpr std::size_t kMostPastRuns = 50;
    request_.with_past = !request_.baseline_run;
    ComparedRun compared(store_, request_, request_.is_ending);
    request_.baseline_run = compared.request.baseline_run;
    data.comparison = compared.summary;
    // The page has these as its rows.
    data.comparison->gate.changes.clear();
    data.comparison->gate.unjudged.clear();
    for (AnswerView& answer : data.comparison->answers) answer.files.clear();
    add_rows(data, compared, past_of(store_, run_, kMostPastRuns).runs);
  }

  /// Each is judged alone, so that its verdicts are those of `compare --metric`. That reads the whole run
  /// again, so a large run has few of them or none.
  void add_other_metrics(ReportData& data) {
    constexpr std::size_t kMostValuesRead = 300'000;
    constexpr std::size_t kMostValuesKept = 30'000;
    constexpr std::size_t kValuesLikeATask = 50;
    const std::map<std::string, std::size_t> counts = store_.measurements.count_by_metric(run_.id);
    std::size_t values_of_run = kValuesLikeATask * static_cast<std::size_t>(run_.tasks_total);
    for (const auto& [metric, count] : counts) values_of_run += count;
    std::set<std::string> in_rows;
    for (const ReportRow& row : data.benchmarks) {
      if (row.main) in_rows.insert(row.metric);
    }
    std::size_t kept = 0;
    for (const auto& [metric, count] : counts) {
      data.metrics.push_back(metric);
      const bool has_room = (data.other_metrics.size() + 1) * values_of_run <= kMostValuesRead &&
                            kept + count <= kMostValuesKept;
      if (in_rows.contains(metric) || !has_room) continue;
      kept += count;
      CompareRuns request{{request_.database}, run_.id, request_.baseline_run};
      request.metrics = {metric};
      ComparedRun compared(store_, request, request_.is_ending);
      add_rows(data.other_metrics[metric], compared, {});
    }
  }

  void add_rows(MetricPart& data, ComparedRun& compared, const std::vector<RunRow>& past) {
    SampleReader& reader = compared.reader;
    Sides& sides = compared.sides;
    const std::vector<Series>& series = reader.series();
    const Comparisons& comparisons = compared.comparisons;
    const Tracks history = past_runs(reader, sides, past);
    const auto add = [&](const Comparison& row, const Matchup& matchup) -> ReportRow& {
      ReportRow& added =
          data.benchmarks.emplace_back(ReportRow{comparison_row(row, matchup, series[row.series]),
                                                 launches_view(matchup.candidate->of(row.series))});
      for (std::optional<double>* value :
           {&added.ratio, &added.low, &added.high, &added.baseline_value, &added.value}) {
        if (*value) *value = to_six_digits(**value);
      }
      added.note.reset();  // The page has its parts.
      add_track(added, history, matchup.config, row.series);
      return added;
    };
    for (const Comparison& row : comparisons.rows) {
      const Matchup& matchup = sides.matchups[row.matchup];
      ReportRow& added = add(row, matchup);
      added.before =
          launches_view(comparable_launches(matchup, row.series, series[row.series], sides.rules.is_paired));
      if (!request_.baseline_run) add_track(added, history, sides.baseline, row.series);
    }
    sides.forget_tails();
    add_curves(data, spec_, reader, sides.after);
    if (!sides.matchups.empty() || sides.after.empty()) return;
    const auto& [config, samples] = *sides.after.begin();
    for (std::size_t at = 0; at < series.size(); ++at) {
      if (samples.of(at).empty()) continue;
      add({.series = at, .value = median_launch(samples.of(at)), .launches = samples.of(at).size()},
          {config, &samples, &samples})
          .verdict.reset();
    }
  }

  Tracks past_runs(SampleReader& reader, const Sides& sides, std::vector<RunRow> runs) {
    std::size_t launches = static_cast<std::size_t>(run_.tasks_total) + 1;
    for (const auto& [config, samples] : sides.after) {
      for (const std::vector<Launch>& of_series : samples.launches) launches += of_series.size();
    }
    keep_last(runs, kMostHistoryLaunches / launches);
    if (runs.empty()) return {};
    runs.push_back(run_);
    Tracks tracks = load_tracks(store_, reader, runs, {});
    find_change_points(store_, reader, runs, tracks);
    return tracks;
  }

  static void add_track(ReportRow& row, const Tracks& history, const std::string& config,
                        std::size_t series) {
    const auto found = history.find({config, series});
    if (found == history.end() || found->second.runs.size() < 2) return;
    const Track& track = found->second;
    if (!row.history) row.history.emplace();
    row.history->push_back({config, track.runs, rounded(track.values), track.change_points});
  }

  /// The first hook that failed, if any.
  std::optional<StepRow> failed_hook() {
    for (const StepKind kind :
         {StepKind::kHostSetup, StepKind::kSetup, StepKind::kTeardown, StepKind::kHostTeardown}) {
      const std::vector<StepRow> hooks = store_.steps.of_kind(run_.id, run_.epoch, kind);
      if (hooks.empty()) continue;
      const auto record = read_json_file(layout_.step(run_.id, hooks.back().id) / kStepExitFile)
                              .value_or(Json::object())
                              .get<ExitRecord>();
      if (record.ending == Ending::kFailed || record.ending == Ending::kTimedOut) return hooks.back();
    }
    return std::nullopt;
  }

  /// Attempts that did not succeed, also if a later one did; and tasks that never started, by their reason.
  void add_problems(ReportData& data, const std::vector<TaskRow>& attempts) {
    std::map<std::string, StepId> builds;
    for (const StepRow& step : store_.steps.of_kind(run_.id, run_.epoch, StepKind::kEnvironment))
      builds[step.config] = step.id;

    ProblemList list;
    const auto add = [&](const std::string& title, TaskState state, const std::string& reason, StepId step,
                         bool was_run_again = false) {
      list.add({title, state, reason, was_run_again},
               [&] { return log_tail(layout_.step(run_.id, step), kLogTail); });
    };
    if (const auto hook = failed_hook())
      add(hook->title, TaskState::kFailed, replace_all(run_.reason, hook->title + ": ", ""), hook->id);
    std::set<std::string> told;
    std::set<StepId> latest;
    for (const TaskRow& task : store_.tasks.list(run_.id)) {
      const bool is_unbuilt = task.state == TaskState::kEnvFailed;
      if (task.state != TaskState::kQueued) latest.insert(task.attempt);
      if (is_unbuilt && told.insert(task.plan.config).second)
        add(task.plan.config, task.state, task.reason, builds[task.plan.config]);
      if (task.state == TaskState::kSkipped && told.insert(task.reason).second)
        add("Tasks that did not start", task.state, task.reason, 0);
    }
    for (const bool is_latest : {true, false}) {
      for (const TaskRow& attempt : attempts) {
        if (attempt.result.state != TaskState::kSucceeded && latest.contains(attempt.attempt) == is_latest)
          add(task_title(spec_, attempt.plan) + (is_latest ? "" : ", an earlier attempt"),
              attempt.result.state, attempt.result.reason, attempt.attempt, !is_latest);
      }
    }
    data.problems = std::move(list.problems);
    data.problems_left_out = list.left_out;
  }

  /// Disturbed attempts first.
  void add_monitor(ReportData& data, std::vector<TaskRow> attempts) {
    std::stable_partition(attempts.begin(), attempts.end(),
                          [](const TaskRow& attempt) { return !attempt.result.disturbances.empty(); });
    const std::size_t shown_attempts = std::min(attempts.size(), kMostMonitored);
    std::vector<MonitorChart>& monitor = data.monitor;
    for (std::size_t at = 0; at < attempts.size() && monitor.size() < kMostMonitored; ++at) {
      const auto stored = store_.machine.telemetry(attempts[at].attempt);
      if (!stored) continue;
      const auto telemetry = parse_json(*stored).get<Telemetry>();
      const std::size_t most = kMostMonitorPoints / shown_attempts / (telemetry.gpus.size() + 1) + 1;
      MonitorChart view{task_title(spec_, attempts[at].plan), attempts[at].result.disturbances,
                        columns_of(telemetry.host, most)};
      for (const auto& [index, samples] : telemetry.gpus) view.gpus[index] = columns_of(samples, most);
      monitor.push_back(std::move(view));
    }
  }

  GatherReport request_;
  StateLayout layout_;
  Store store_;
  RunRow run_;
  RunSpec spec_;
};

}  // namespace

ReportData gather_report(const GatherReport& request) { return ReportReader(request).read(); }

}  // namespace sweepd
