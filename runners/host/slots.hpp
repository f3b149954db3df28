// Dividing a run's cards, and the CPUs near them, among tasks that run side by side. Decisions only.
#pragma once

#include "runners/gpu/backend.hpp"
#include "runners/host/placement.hpp"

namespace sweepd {

/// Where a task runs. Slots of different sizes overlap.
struct Slot {
  Placement placement;
  GpuChoice gpus;
  int size = kAllGpus;  ///< The `gpus_per_task` that it is for.
  std::set<int> cards;  ///< Their places among the chosen ones. Empty in a run without slots.
  bool shares_cpus = false;

  /// No two slots that can be busy together have the same.
  [[nodiscard]] std::optional<int> number() const {
    return cards.empty() ? std::nullopt : std::optional(*cards.begin());
  }
};
SWEEPD_DECLARE_JSON(Slot);

struct Hardware {
  GpuChoice gpus;
  std::map<int, CardPlace> places;  ///< By the card's index.
  std::vector<CpuList> cores;       ///< The threads of each that jobs may use.
  Placement placement;              ///< That the sweep asks for.
};

/// The slots of each size. Throws an Error if there are too few cards for one.
std::vector<Slot> divide_into_slots(const Hardware& hardware, const std::set<int>& sizes, Strings& warnings);

}  // namespace sweepd
