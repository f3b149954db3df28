#include "daemon/analysis/compared_run.hpp"

#include <algorithm>

#include "daemon/analysis/stored_goals.hpp"
#include "daemon/analysis/stored_line.hpp"
#include "daemon/analysis/summary.hpp"
#include "results/trend/line_judge.hpp"

namespace sweepd {
namespace {

bool is_night_of(const Past& past, const RunRow& run) { return past.is_of_own_line && run.is_night(); }

Past past_with_levels(Store& store, const CompareRuns& asked, const std::vector<CellSummary>& cells) {
  if (!asked.with_past) return {};
  const RunRow run = store.runs.get(asked.run);
  Past past = past_for_gate(store, run, nights_to_read(cells));
  // Summaries have only the main metrics. Several configs are compared with each other.
  if (!asked.metrics.empty() || !(past.baseline || is_night_of(past, run))) past.runs.clear();
  // Runs that are on no line may each have measured something else.
  std::erase_if(past.runs, [](const RunRow& earlier) { return !earlier.line; });
  return past;
}

CompareRuns with_baseline(CompareRuns request, const Past& past) {
  if (request.with_past) request.baseline_run = past.baseline;
  return request;
}

std::vector<RunId> all_runs(const CompareRuns& request, const Past& past) {
  std::vector<RunId> runs = runs_compared(request);
  std::vector<RunId> earlier = ids_of(past.runs);
  if (request.baseline_run && std::ranges::count(earlier, *request.baseline_run) > 0)
    runs.erase(runs.begin());
  runs.insert(runs.end() - 1, earlier.begin(), earlier.end());
  return runs;
}

std::optional<Levels> read_levels(Store& store, SampleReader& reader, const CompareRuns& request,
                                  const Past& past, const std::vector<CellSummary>& cells) {
  if (past.runs.empty()) return std::nullopt;
  const RunRow run = store.runs.get(request.run);
  const bool is_own_line = is_night_of(past, run);
  const StoredLine stored(store, reader, past.runs, run, cells);
  std::vector<Alert> known = store.alerts.until(is_own_line ? run : past.runs.back(), WhichAlerts::kAll);
  // A change is not to blame for what is open on the line that it is set against.
  for (Alert& alert : known) {
    if (!is_own_line && is_open(alert.state)) alert.state = AlertState::kAcknowledged;
  }
  return Levels{standings_of_last_night(stored.line, reader.series(), known), past.runs.size(), is_own_line};
}

std::vector<BestView> races_of_baseline(Store& store, const CompareRuns& request, const GoalsView& goals) {
  if (goals.best.empty() || !request.baseline_run) return {};
  return judge_goals(store, store.runs.get(*request.baseline_run), store.runs.spec(*request.baseline_run))
      .best;
}

}  // namespace

ComparedRun::ComparedRun(Store& store, CompareRuns asked, bool is_ending)
    : cells(asked.with_past ? store.summaries.of_run(asked.run) : std::vector<CellSummary>()),
      past(past_with_levels(store, asked, cells)),
      request(with_baseline(std::move(asked), past)),
      reader(store.read_samples(all_runs(request, past), request.metrics)),
      levels(read_levels(store, reader, request, past, cells)),
      sides(store, reader, request),
      comparisons(compare_configs(reader.series(), sides.matchups, sides.rules)),
      goals(judge_goals(store, store.runs.get(request.run), sides.spec)),
      goal_gate(sides.spec, goals, races_of_baseline(store, request, goals)) {
  if (levels && levels->is_own_line && !sides.spec.purpose.traits().launches_are_files)
    sides.rules.unasked_places = places_outside(sides.spec, reader.series());
  if (levels && request.baseline_run)
    judge_by_levels(comparisons, reader.series(), sides.matchups, sides.rules, *levels);
  for (Comparison& row : comparisons.rows) {
    const Series& series = reader.series()[row.series];
    if (goal_gate.speaks_for(series.job, series.cell)) row.excuse();
  }
  summary = comparison_summary(store, *this, is_ending);
}

}  // namespace sweepd
