#pragma once

#include "daemon/run/executor.hpp"

namespace sweepd {

/// On this host, a group of tasks on each GPU slot. With `needs_one_slot`, all use the same cards.
std::unique_ptr<Executor> make_slot_executor(RunContext& context, RunEnvironments& environments,
                                             bool needs_one_slot);

}  // namespace sweepd
