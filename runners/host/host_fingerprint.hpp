#pragma once

#include "runners/gpu/backend.hpp"
#include "runners/host/placement.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// What about the host, as it is tuned now, can move a benchmark: "kernel", "cpu.governor", "gpu.0.name".
/// It holds nothing that varies from one minute to the next, so two can be compared key by key.
/// It describes the chosen GPUs, or else all.
StringMap take_fingerprint(const HostAccess& host, const Placement& placement, const GpuChoice& choice);

}  // namespace sweepd
