#include "daemon/execute/waiting_groups.hpp"

#include "base/text.hpp"

namespace sweepd {

void GroupFinder::add(const TaskRow& task) {
  if (task.state != TaskState::kQueued && task.state != TaskState::kSucceeded) return;
  const PlannedTask& plan = task.plan;
  const JobSpec& job = spec_.job(plan.job);
  Found& found = found_[group_key(spec_, plan)];
  if (task.state == TaskState::kSucceeded) found.begun_on = task.gpus;
  if (task.state == TaskState::kQueued && !found.group)
    found.group =
        fresh_.insert(fresh_.end(), {plan, task.cell.name, {}, spec_.gpus_per_task(job, plan.cell)});
  if (!found.group) return;
  WaitingGroup& group = **found.group;
  if (task.state == TaskState::kQueued && !is_listed(group.configs, plan.config))
    group.configs.push_back(plan.config);
  if (found.begun_on.empty()) return;
  if (group.begun_on.empty()) begun_.splice(begun_.end(), fresh_, *found.group);
  group.begun_on = found.begun_on;
}

WaitingGroups GroupFinder::take() && {
  begun_.splice(begun_.end(), fresh_);
  return std::move(begun_);
}

}  // namespace sweepd
