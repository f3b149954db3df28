#include "daemon/analysis/messages.hpp"
#include "daemon/analysis/omissions.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/compare/feature.hpp"
#include "daemon/compare/messages.hpp"
#include "daemon/compare/rankings.hpp"
#include "daemon/protocol/operations.hpp"
#include "db/database.hpp"
#include "db/sample_reader.hpp"
#include "db/store.hpp"
#include "db/task_store.hpp"
#include "results/stats/comparison.hpp"
#include "results/stats/next_rounds.hpp"
#include "results/stats/samples.hpp"

namespace sweepd {
namespace {

Unsettled look_at_verdicts(const LookAtVerdicts& request) {
  Store store(request.database, ReadOnly());
  SampleReader samples = store.read_samples({request.run});
  const Sides sides(store, samples, request);
  const Comparisons comparisons = compare_configs(samples.series(), sides.matchups, sides.rules);
  int rounds = 0;
  for (const TaskRow& task : store.tasks.list(request.run)) rounds = std::max(rounds, task.plan.round);
  const PlanProgress progress = progress_after(rounds, comparisons, samples.series(), sides.matchups);
  const auto settled =
      std::count_if(comparisons.rows.begin(), comparisons.rows.end(),
                    [](const Comparison& row) { return row.verdict != Verdict::kInconclusive; });
  return {progress.unsettled,
          progress.preparing,
          rounds,
          progress.next_look,
          static_cast<std::size_t>(settled),
          comparisons.rows.size()};
}

Strings check_rules(const CheckRules& request) {
  Store store(request.database, ReadOnly());
  return unmatched_rules_of(store, request.run, store.runs.spec(request.run));
}

}  // namespace

void add_compare_operations(Operations& operations) {
  operations.add(rank_settings);
  operations.add(look_at_verdicts);
  operations.add(check_rules);
}

}  // namespace sweepd
