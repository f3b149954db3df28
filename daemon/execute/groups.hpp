// Carries out the rules of sweeps/plan/group.hpp, for the executors that run several groups at once.
#pragma once

#include "daemon/run/run_context.hpp"

namespace sweepd {

/// Queues again those of a group's tasks that must_run_again() in that slot, or on a node that is not known
/// yet. Returns them.
std::vector<TaskRow> requeue_moved_partners(Store& store, const std::vector<TaskRow>& group,
                                            const std::optional<std::string>& slot);

/// Remembers whether a task has damaged an environment that several groups use.
class DamageWatch {
 public:
  /// `one_place` ends "the rest run ... at a time".
  DamageWatch(const RunContext& context, std::string one_place)
      : context_(context), one_place_(std::move(one_place)) {}

  /// For the attempt after which the damage was found.
  void note(ExitRecord& record, bool was_alone);
  [[nodiscard]] bool has_had_damage() const { return has_had_damage_; }
  [[nodiscard]] std::size_t most_groups(std::size_t capacity) const;

 private:
  const RunContext& context_;
  std::string one_place_;
  bool has_had_damage_ = false;
};

}  // namespace sweepd
