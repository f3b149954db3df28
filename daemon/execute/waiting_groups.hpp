// Gathers a run's tasks into the groups that slots take. Tasks come one by one, as a run can have 100,000.
#pragma once

#include <list>

#include "db/task_store.hpp"

namespace sweepd {

/// The tasks that run on one slot, back to back: a job, cell and round over all configs. Cells that share a
/// service are one group.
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
  /// By block, round, job and cell.
  std::map<std::tuple<int, int, std::string, std::string>, Found> found_;
  WaitingGroups begun_;
  WaitingGroups fresh_;
};

}  // namespace sweepd
