#pragma once

// The daemon's side of tuning. Workers with the daemon's own rights do what blocks.

#include "daemon/run_context.hpp"

namespace sweepd {

/// What the run wants of a machine, within what the host file allows.
TuneRequest tune_request(const RunContext& context);
/// Why a sweep could never run on this host, as far as that shows without asking a GPU; empty if it could.
std::string missing_gpu_problem(const Daemon& daemon, const MachineSpec& machine);

/// Tunes the host for the run and stores its fingerprint, waiting out any fault of the host. If a setting
/// cannot be applied, the run's tasks end.
Async<> tune_host(const RunContext& context);
/// Does nothing if the host is not tuned. Throws if a setting cannot be put back.
Async<> restore_host(Daemon& daemon);

/// Why the next task must wait for its GPUs; empty if it need not.
Async<std::string> check_gpus(const RunContext& context);

}  // namespace sweepd
