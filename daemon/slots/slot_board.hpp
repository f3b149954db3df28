// Which group of tasks goes to which GPU slot. Decisions only.
#pragma once

#include <cmath>
#include <functional>

#include "daemon/execute/waiting_groups.hpp"
#include "runners/host/slots.hpp"

namespace sweepd {

/// Where a sweep's cells ran, and how long they took. It goes by names, as an earlier run may have had other
/// cells.
class SlotHistory {
 public:
  /// A task of the sweep's last run.
  void add_earlier(const TaskRow& task);
  void note_duration(const TaskRow& task);

  /// The cards that it had in the sweep's last run; empty if it is new.
  [[nodiscard]] const std::string& home_of(const WaitingGroup& group) const;
  [[nodiscard]] std::optional<double> duration_of(const WaitingGroup& group) const;

 private:
  struct CellHistory {
    std::optional<double> duration;
    std::map<int, std::string> homes;  ///< By round.
  };
  [[nodiscard]] const CellHistory& find(const WaitingGroup& group) const;

  std::map<std::string, std::map<std::string, CellHistory>> jobs_;
};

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

  /// A slot chooses among this many groups, so that a choice stays quick in a run of any size.
  static constexpr int kLookAhead = 2000;

  SlotBoard(const RunSpec& spec, const SlotHistory& history, std::vector<Slot> slots, WaitingGroups groups)
      : spec_(spec), history_(history), slots_(std::move(slots)), groups_(std::move(groups)) {}

  /// The next group that can start, whose slot is then busy. Only a group that is `wanted` is given.
  std::optional<Turn> take(const std::function<Readiness(const Slot&)>& readiness,
                           const std::function<bool(const WaitingGroup&)>& wanted);
  /// Frees the slot. With `has_rest`, the group waits again.
  void give_back(const Turn& turn, bool has_rest);

  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  [[nodiscard]] const WaitingGroups& groups() const { return groups_; }

 private:
  using Group = WaitingGroups::iterator;

  Group best_for(const Slot& slot, const std::set<std::string>& working,
                 const std::function<bool(const WaitingGroup&)>& wanted);

  const RunSpec& spec_;
  const SlotHistory& history_;
  std::vector<Slot> slots_;
  WaitingGroups groups_;
  std::set<int> busy_cards_;
};

}  // namespace sweepd
