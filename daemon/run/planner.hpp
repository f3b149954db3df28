#pragma once

#include "daemon/core/loop.hpp"

namespace sweepd {

/// Decides what a run measures next. This one stops after the batch that was queued with the run.
class Planner : public Interface {
 public:
  /// Called when no task is queued. Queues the next batch, going only by what is stored; false if there is
  /// none.
  virtual Async<bool> plan_more() { co_return false; }
  /// Whether a run that its timeout cuts short still has an outcome, and so has not failed.
  [[nodiscard]] virtual bool may_be_cut_short() const { return false; }
  /// Whether all launches are compared with each other, whatever their round.
  [[nodiscard]] virtual bool needs_one_host() const { return false; }
};

}  // namespace sweepd
