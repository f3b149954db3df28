#pragma once

#include "daemon/daemon.hpp"

namespace sweepd {

/// Accepts clients and answers their requests, for ever. No client can hold up another.
Async<> serve(Daemon& daemon, Loop& loop, Fd listener);

}  // namespace sweepd
