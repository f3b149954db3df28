#pragma once

#include "daemon/slurm/allocations.hpp"

namespace sweepd {

/// Why this daemon cannot run a user's sweep on Slurm; empty if it can.
std::string slurm_objection(const Daemon& daemon, uid_t user);

/// Keeps Slurm supplied with the run's queued tasks. It returns with none queued, unless the run must stop,
/// and with no job out.
Async<> run_queued_on_slurm(const RunContext& context, RunEnvironments& environments,
                            Allocations& allocations);

}  // namespace sweepd
