#include "daemon/analysis/compare_runs.hpp"

#include "daemon/analysis/feature.hpp"
#include "daemon/analysis/gate.hpp"
#include "daemon/analysis/past.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/analysis/summary.hpp"
#include "daemon/protocol/operations.hpp"
#include "db/store.hpp"
#include "results/stats/comparison.hpp"

namespace sweepd {

namespace {

ComparisonView compare(Store& store, const CompareRuns& request, bool with_rows) {
  SampleReader samples = store.read_samples(runs_compared(request), request.metrics);
  const Sides sides(store, samples, request);
  const std::vector<Series>& series = samples.series();
  const Comparisons comparisons = compare_configs(series, sides.matchups, sides.rules);
  ComparisonView view{comparison_summary(store, request, sides, series, comparisons)};
  if (!with_rows) return view;
  for (const Comparison& row : comparisons.rows)
    view.comparisons.push_back(comparison_row(row, sides.matchups[row.matchup], series[row.series]));
  return view;
}

std::optional<ComparisonSummary> judge_gate(const JudgeGate& asked) {
  Store store(asked.database, ReadOnly());
  const RunRow run = store.runs.get(asked.run);
  const RunSpec spec = store.runs.spec(run.id);
  const PurposeTraits traits = spec.purpose.traits();
  if (!has_ended(run.state) || !traits.is_comparable || traits.ignores_results) return std::nullopt;

  CompareRuns request = asked;
  request.baseline_run = past_of(store, run, 0).baseline;
  if (request.baseline_run || !spec.has_one_config()) return compare(store, request, false);
  // Its measurements may be millions, and none of them is needed.
  return ComparisonSummary{.run = run.id, .gate = gate_without_baseline(store.alerts.open_at(run))};
}

}  // namespace

ComparisonView compare_runs(const CompareRuns& asked) {
  Store store(asked.database, ReadOnly());
  CompareRuns request = asked;
  if (asked.with_past) request.baseline_run = past_of(store, store.runs.get(asked.run), 0).baseline;
  return compare(store, request, true);
}

void add_analysis_operations(Operations& operations) {
  operations.add(compare_runs);
  operations.add(judge_gate);
}

}  // namespace sweepd
