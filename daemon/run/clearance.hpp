#pragma once

// What must hold before the scheduler starts anything: not paused, the host lock taken, room on the disk.

#include <optional>

#include "base/clock.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/protocol/hold.hpp"
#include "daemon/run/run_context.hpp"

namespace sweepd {

/// Holds the queue, with the reason, until all is well. To make room it evicts any cached environment
/// but those in `keep`. False if the run must stop instead, or let other runs go first.
Async<bool> await_clearance(RunContext& context, Strings keep);

/// Whether more may start just now, for a run that has had clearance before.
Async<bool> is_clear_to_start(const RunContext& context);

/// In the submitter's folder of the state directory.
Async<std::optional<Bytes>> free_space_of_user(const RunContext& context);
/// The same before a task, whose GPUs must also be free.
Async<bool> await_task_clearance(RunContext& context, Strings keep);
/// Waits, with the reason on show, until something changes, or that time or the run's has passed.
Async<> hold_run(RunContext& context, std::optional<Hold> hold, Seconds at_most);
/// For an obstacle that is costly to look at: ever longer, the longer it has stood.
Seconds time_to_next_look(const Stopwatch& waited);
/// For clean-up, which neither a pause nor a full disk may keep from running.
Async<> wait_for_host_lock(const RunContext& context);

/// After an install ran out of space: empties the cache but for `keep`, and with `wait`, also holds the
/// queue until the disk has more room than it has then.
Async<> make_room(RunContext& context, Strings keep, bool wait);

}  // namespace sweepd
