#include "daemon/analysis/compare_runs.hpp"

#include "daemon/analysis/feature.hpp"
#include "daemon/analysis/gate.hpp"
#include "daemon/analysis/past.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/protocol/operations.hpp"
#include "db/store.hpp"
#include "results/stats/comparison.hpp"

namespace sweepd {

ComparisonView compare_runs(const CompareRuns& asked) {
  Store store(asked.database, ReadOnly());
  const RunRow run = store.runs.get(asked.run);
  CompareRuns request = asked;
  if (asked.with_past) request.baseline_run = past_of(store, run, 0).baseline;
  SampleReader samples = store.read_samples(runs_compared(request), request.metrics);
  const Sides sides(store, samples, request);
  const std::vector<Series>& series = samples.series();
  const Comparisons comparisons = compare_configs(series, sides.matchups, sides.rules);
  ComparisonView view{comparison_summary(store, request, sides, series, comparisons)};
  for (const Comparison& row : comparisons.rows)
    view.comparisons.push_back(comparison_row(row, sides.matchups[row.matchup], series[row.series]));
  view.gate_failure = decide_gate(view, asked.with_past ? store.alerts.open_at(run) : std::vector<Alert>());
  return view;
}

void add_analysis_operations(Operations& operations) { operations.add(compare_runs); }

}  // namespace sweepd
