// Which group of tasks goes to which GPU slot. Decisions only.
#pragma once

#include <cmath>
#include <functional>

#include "db/task_store.hpp"
#include "runners/host/slots.hpp"

namespace sweepd {

/// The tasks that run on one slot, back to back: a job, cell and round over all configs. Cells that share a
/// service are one group.
struct WaitingGroup {
  PlannedTask first;
  Strings configs;
  int size = kAllGpus;
  std::string begun_on;  ///< The cards on which some of it has run.
  std::string home;      ///< The cards that it had in the sweep's last run.
};

/// The groups that have a queued task, in the order of those. `earlier` are the tasks of the sweep's last
/// run.
std::vector<WaitingGroup> waiting_groups(const RunSpec& spec, const std::vector<TaskRow>& tasks,
                                         const std::vector<TaskRow>& earlier);

/// How many attempts were under way during one, on average and with itself.
class Occupancy {
 public:
  void begin(StepId step, double time) { spans_.try_emplace(step, time, INFINITY); }
  double end(StepId step, double time);

 private:
  std::map<StepId, std::pair<double, double>> spans_;
};

class SlotBoard {
 public:
  enum class Readiness { kReady, kWorthTrying, kOut };
  struct Turn {
    WaitingGroup group;
    std::size_t slot = 0;
  };

  SlotBoard(const RunSpec& spec, std::vector<Slot> slots, std::vector<WaitingGroup> groups)
      : spec_(spec), slots_(std::move(slots)), groups_(std::move(groups)) {}

  /// How long its launches took counts for the order from now on.
  void note_duration(const TaskRow& task);
  /// The next group that can start, whose slot is then busy. Only a group that is `wanted` is given.
  std::optional<Turn> take(const std::function<Readiness(const Slot&)>& readiness,
                           const std::function<bool(const WaitingGroup&)>& wanted);
  /// Frees the slot. With `has_rest`, the group waits again.
  void give_back(const Turn& turn, bool has_rest);

  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  [[nodiscard]] const std::vector<WaitingGroup>& groups() const { return groups_; }

 private:
  using Group = std::vector<WaitingGroup>::iterator;

  Group best_for(const Slot& slot, const std::set<std::string>& working,
                 const std::function<bool(const WaitingGroup&)>& wanted);

  const RunSpec& spec_;
  std::vector<Slot> slots_;
  std::vector<WaitingGroup> groups_;
  std::set<int> busy_cards_;
  /// By job and by cell, as it is stored.
  std::map<std::string, std::map<std::size_t, double>> durations_;
};

}  // namespace sweepd
