#pragma once

#include "daemon/daemon.hpp"

namespace sweepd {

/// Takes a run from wherever it stands to its end. Each stage first looks at what is stored and at what is
/// running, so recovery from a crash or a fault is just calling this again.
Async<> drive_run(Daemon& daemon, RunRow run);

/// The state that a run would have if it ended now.
RunState state_at_end(Store& store, RunId id);
/// Gives a run its final state, and forgets its secrets.
void end_run(Daemon& daemon, RunId id, const std::string& published);

}  // namespace sweepd
