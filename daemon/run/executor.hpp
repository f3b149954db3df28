#pragma once

#include <memory>

#include "daemon/core/loop.hpp"
#include "daemon/run/environments.hpp"
#include "daemon/run/run_context.hpp"

namespace sweepd {

/// Runs one run's tasks somewhere. All that must last is in the store, so a new one carries on for an old
/// one.
class Executor : public Interface {
 public:
  /// Sees to the attempts that an earlier daemon launched.
  virtual Async<> adopt() = 0;
  /// Whether attempts are under way that run_queued() has yet to see to the end.
  [[nodiscard]] virtual bool has_work_out() const = 0;
  /// Whether it could stop now, and leave no comparison half done.
  [[nodiscard]] virtual bool is_between_groups() const = 0;
  /// Makes the machines ready. If they cannot be, the run's tasks end.
  virtual Async<> take_over() = 0;
  /// Runs some or all of the queued tasks, and passes on a cancel.
  virtual Async<> run_queued() = 0;
};

}  // namespace sweepd
