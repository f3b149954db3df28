#pragma once

#include "runners/gpu/card_events.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// A step's GPUs, from its start to its end. It does nothing for a step that has none.
class StepCards {
 public:
  explicit StepCards(const WatchSpec& spec);

  /// Finds the numbers that the cards have now, which shift when another card goes. It asks only the first
  /// time, and after doubt(). Throws GpuFault if one of them is gone.
  void locate();
  /// A hook has run, and may have reset a card.
  void doubt() { is_located_ = false; }
  [[nodiscard]] const WatchSpec& watch() const { return spec_; }
  /// With the variables that give it the cards.
  [[nodiscard]] Phase given_to(Phase phase) const;

  /// Records a fault that the driver has reported. Returns what it holds against the job itself.
  std::string take_reports(ExitRecord& record);
  /// For processes of unknown owners, once all of the step's own have ended: any that is still on a card was
  /// foreign.
  void settle(const std::vector<GpuProcess>& suspects, ExitRecord& record) const;

 private:
  WatchSpec spec_;
  std::optional<CardEvents> events_;
  Variables variables_;
  bool is_located_ = false;
};

}  // namespace sweepd
