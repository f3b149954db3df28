#include "base/text.hpp"
#include "daemon/analysis/messages.hpp"
#include "daemon/analysis/omissions.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/analysis/stored_goals.hpp"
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

/// A cell that has stopped stays so, as its rounds would no longer have partners.
void add_unknown_targets(PlanProgress& progress, const RunSpec& spec, const std::vector<TaskRow>& tasks) {
  if (progress.next_look == progress.rounds_done || !spec.has_goals()) return;
  std::map<Strings, int> going_on;  // With their blocks.
  for (const TaskRow& task : tasks) {
    if (task.plan.round == progress.rounds_done)
      going_on.try_emplace({task.plan.config, task.plan.job, task.cell.name}, task.plan.block);
  }
  for (const TargetView& target : judge_targets(spec, tasks)) {
    const auto cell = going_on.find({target.config, target.job, target.cell});
    if (target.state != TargetState::kUnknown || target.launches == 0 || cell == going_on.end()) continue;
    if (target.config == spec.baseline && spec.excuses_baseline()) continue;
    OpenCells& open = progress.unsettled[target.config];
    open.block = cell->second;
    open.by_job[target.job].insert(target.cell);
  }
}

Unsettled look_at_verdicts(const LookAtVerdicts& request) {
  Store store(request.database, ReadOnly());
  SampleReader samples = store.read_samples({request.run});
  const Sides sides(store, samples, request);
  Comparisons comparisons = compare_configs(samples.series(), sides.matchups, sides.rules);
  // A race plans its own rounds.
  const Strings races = sides.spec.races();
  std::erase_if(comparisons.rows,
                [&](const Comparison& row) { return is_listed(races, samples.series()[row.series].job); });
  std::vector<TaskRow> tasks = store.tasks.list(request.run);
  std::erase_if(tasks, [&](const TaskRow& task) { return is_listed(races, task.plan.job); });
  int rounds = 0;
  for (const TaskRow& task : tasks) rounds = std::max(rounds, task.plan.round);
  PlanProgress progress = progress_after(rounds, comparisons, samples.series(), sides.matchups);
  add_unknown_targets(progress, sides.spec, tasks);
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
