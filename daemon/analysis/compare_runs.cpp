#include "daemon/analysis/compare_runs.hpp"

#include "daemon/analysis/feature.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/protocol/operations.hpp"
#include "db/store.hpp"
#include "results/stats/comparison.hpp"

namespace sweepd {

ComparisonView compare_runs(const CompareRuns& request) {
  Store store(request.database, ReadOnly());
  SampleReader samples = store.read_samples(runs_compared(request));
  const Sides sides(store, samples, request);
  const std::vector<Series>& series = samples.series();
  const Comparisons comparisons = compare_configs(series, sides.matchups, sides.rules);
  ComparisonView view{comparison_summary(store, request, sides, series, comparisons)};
  for (const Comparison& row : comparisons.rows)
    view.comparisons.push_back(comparison_row(row, sides.matchups[row.matchup], series[row.series]));
  return view;
}

void add_analysis_operations(Operations& operations) { operations.add(compare_runs); }

}  // namespace sweepd
