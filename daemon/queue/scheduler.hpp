#pragma once

#include "daemon/core/activity.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/protocol/hold.hpp"
#include "daemon/queue/active_runs.hpp"
#include "daemon/queue/run_queue.hpp"
#include "daemon/run/extension.hpp"
#include "daemon/run/run_context.hpp"

namespace sweepd {

/// What the scheduler does after a fault of the host. It fails no run: the queue waits, ever longer, and then
/// tries again from what is stored.
struct Setback {
  Hold hold;
  Seconds pause;
};
Setback after_fault(const std::exception& error, Seconds last_pause);

/// Drives the runs in the queue, one at a time.
class Scheduler {
 public:
  Scheduler(const Facilities& facilities, IdleWatch& activity, ActiveRuns& active, RunQueue& queue,
            const RunExtensions& extensions)
      : shared_(facilities), activity_(activity), active_(active), queue_(queue), extensions_(extensions) {}

  Async<> run_for_ever();
  void resume();
  /// Whether nothing is measured, or about to be.
  [[nodiscard]] bool is_at_rest() const { return !has_work_ || shared_.holds.is(HoldKind::kPaused); }

 private:
  void forget_old_secrets() const;
  Async<> take_next_turn();

  Facilities shared_;
  IdleWatch& activity_;
  ActiveRuns& active_;
  RunQueue& queue_;
  const RunExtensions& extensions_;
  bool has_work_ = true;
};

}  // namespace sweepd
