#pragma once

// The daemon's side of tuning. Workers with the daemon's own rights do what blocks.

#include <optional>

#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/protocol/hold.hpp"
#include "daemon/run/run_context.hpp"
#include "runners/host/tuner.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// What the run wants of a machine, within what the host file allows.
TuneRequest tune_request(const Host& owned, const RunSpec& spec);
/// Why a sweep could never run on this host, as far as that shows without asking a GPU; empty if it could.
std::string missing_gpu_problem(const HostAccess& host, const MachineSpec& machine);

/// Tunes the host for the run and stores its fingerprint, waiting out any fault of the host. If a setting
/// cannot be applied, the run's tasks end.
Async<> tune_host(RunContext& context);
/// Does nothing if the host is not tuned. Throws if a setting cannot be put back.
Async<> restore_host(const Host& host);

/// Notes where the run's commands find the GPU's driver, if that takes LD_LIBRARY_PATH.
Async<> find_driver(RunContext& context);

/// The setup hooks and services that keep processes running, less the services of other slots than this one.
std::vector<OwnStep> lingering_steps(const RunContext& context, const std::string& devices);

/// By UUID, the faults that the driver has reported for the run's cards since the last call. They wait while
/// the host is not tuned.
StringMap take_card_faults(RunContext& context);
/// Takes them, and gives the run a warning for each. False if there were none.
bool warn_of_card_faults(RunContext& context);

/// Why the next task must wait for its GPUs, if it must.
Async<std::optional<Hold>> check_gpus(const RunContext& context, GpuChoice gpus);

/// The warnings about the slots that the run would get just now. Throws if it could get none.
Async<Strings> check_slots(const Host& host, const RunSpec& spec);

}  // namespace sweepd
