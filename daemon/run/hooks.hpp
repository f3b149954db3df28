#pragma once

#include "daemon/core/loop.hpp"
#include "daemon/run/run_context.hpp"

namespace sweepd {

/// The host's setup hook, then the sweep's. Each runs once, and again only if what it did is gone: after a
/// reboot, or when its supervisor died with the processes that it kept. If one fails, the run's tasks end.
Async<> run_setup_hooks(RunContext& context);

/// The sweep's teardown hook, then the host's. After each, what its setup hook started is ended.
Async<> run_teardown_hooks(RunContext& context);

}  // namespace sweepd
