#pragma once

#include <memory>
#include "daemon/core/loop.hpp"

namespace sweepd {

/// Decides what a run measures after the tasks that were queued with it.
class Planner : public Interface {
 public:
  /// Called when no task is queued. Queues the next batch, going only by what is stored; false if there is
  /// none.
  virtual Async<bool> plan_more() = 0;
  /// Whether a run that its timeout cuts short still has an outcome, and so has not failed.
  [[nodiscard]] virtual bool may_be_cut_short() const { return false; }
  /// Whether all launches are compared with each other, whatever their round.
  [[nodiscard]] virtual bool needs_one_host() const { return false; }
};

/// Any number of planners as one. Each batch comes from the first that has any, so an earlier planner sees
/// what a later one has measured, and may go on again. The run ends when none has more.
class Planners : public Planner {
 public:
  /// Ignores null.
  void add(std::unique_ptr<Planner> planner);

  Async<bool> plan_more() override;
  /// True if that holds for all of them, and there is at least one.
  [[nodiscard]] bool may_be_cut_short() const override;
  /// True if that holds for any.
  [[nodiscard]] bool needs_one_host() const override;

 private:
  std::vector<std::unique_ptr<Planner>> all_;
};

}  // namespace sweepd
