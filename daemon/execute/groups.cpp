#include "daemon/execute/groups.hpp"

#include "sweeps/plan/group.hpp"

namespace sweepd {

std::vector<TaskRow> requeue_moved_partners(Store& store, const std::vector<TaskRow>& group,
                                            const std::optional<std::string>& slot) {
  std::vector<TaskRow> moved;
  for (const TaskRow& task : group) {
    if (!must_run_again(task.state, task.gpus, slot)) continue;
    store.tasks.set_state(task.id, TaskState::kQueued, "");
    moved.push_back(task);
  }
  return moved;
}

void DamageWatch::note(ExitRecord& record, bool was_alone) {
  if (const auto disturbance = disturbance_by_damage(was_alone)) record.disturbances.push_back(*disturbance);
  has_had_damage_ = true;
  context_.warn_once(formatted("a task damaged its environment, so the rest run {} at a time", one_place_));
}

std::size_t DamageWatch::most_groups(std::size_t capacity) const {
  return most_groups_at_once(capacity, has_had_damage_);
}

}  // namespace sweepd
