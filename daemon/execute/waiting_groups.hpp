// Gathers a run's tasks into the groups that executors take. Tasks come one by one, as a run can have
// 100,000.
#pragma once

#include <list>

#include "db/task_store.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {

/// A group that has a task queued.
struct WaitingGroup {
  PlannedTask first;
  std::string cell;  ///< The name of the first task's.
  Strings configs;
  int size = kAllGpus;
  std::string begun_on;  ///< The cards on which some of it has run.
};
using WaitingGroups = std::list<WaitingGroup>;

class GroupFinder {
 public:
  explicit GroupFinder(const RunSpec& spec) : spec_(spec) {}

  /// In the order of the run's tasks.
  void add(const TaskRow& task);
  /// The groups that have a queued task: those that have begun, and then the others in their order.
  WaitingGroups take() &&;

 private:
  struct Found {
    std::optional<WaitingGroups::iterator> group;
    std::string begun_on;
  };

  const RunSpec& spec_;
  std::map<GroupKey, Found> found_;
  WaitingGroups begun_;
  WaitingGroups fresh_;
};

}  // namespace sweepd
