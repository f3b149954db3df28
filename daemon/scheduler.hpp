#pragma once

#include "daemon/daemon.hpp"

namespace sweepd {

/// Drives the runs in the queue, one at a time, for ever.
Async<> run_scheduler(Daemon& daemon);

}  // namespace sweepd
