#include "daemon/compare/feature.hpp"
#include "daemon/compare/history.hpp"
#include "daemon/compare/messages.hpp"
#include "daemon/compare/sides.hpp"
#include "daemon/protocol/operations.hpp"
#include "db/database.hpp"
#include "db/sample_reader.hpp"
#include "db/store.hpp"
#include "db/task_store.hpp"
#include "results/stats/comparison.hpp"
#include "results/stats/samples.hpp"

namespace sweepd {
namespace {

ComparisonView compare_runs(const CompareRuns& request) {
  Store store(request.database, ReadOnly());
  SampleReader samples = store.read_samples(runs_compared(request));
  const Sides sides(store, samples, request);
  const std::vector<Series>& series = samples.series();
  const std::vector<Comparison> rows = compare_configs(series, sides.matchups, sides.rules).rows;
  ComparisonView view{comparison_summary(store, request, sides, rows)};
  for (const Comparison& row : rows)
    view.comparisons.push_back(comparison_row(row, sides.matchups[row.matchup], series[row.series]));
  return view;
}

Unsettled look_at_verdicts(const LookAtVerdicts& request) {
  Store store(request.database, ReadOnly());
  SampleReader samples = store.read_samples({request.run});
  const Sides sides(store, samples, request);
  const Comparisons comparisons = compare_configs(samples.series(), sides.matchups, sides.rules);
  int rounds = 0;
  for (const TaskRow& task : store.tasks.list(request.run)) rounds = std::max(rounds, task.plan.round);
  const auto next = comparisons.looks.next_after(rounds);
  const std::vector<bool> is_unsettled = unsettled_matchups(comparisons, sides.matchups.size());
  std::map<std::string, int> unsettled;
  for (std::size_t at = 0; at < sides.matchups.size(); ++at) {
    // A config that has stopped stays stopped.
    if (next && is_unsettled[at] && sides.matchups[at].candidate->rounds == rounds)
      unsettled[sides.matchups[at].config] = sides.matchups[at].candidate->block;
  }
  return {unsettled, rounds, next.value_or(rounds)};
}

}  // namespace

void add_compare_operations(Operations& operations) {
  operations.add(compare_runs);
  operations.add(look_at_verdicts);
  operations.add(history_of_sweep);
}

}  // namespace sweepd
