#pragma once

#include "runners/gpu/backend.hpp"
#include "runners/host/placement.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// What about the host, as it is tuned now, can move a benchmark: "kernel", "cpu.governor", "gpu.0.name".
/// It holds nothing that varies from one minute to the next, so two can be compared key by key.
/// It describes the chosen GPUs, or else all.
StringMap take_fingerprint(const HostAccess& host, const Placement& placement, const GpuChoice& choice);

/// "NVIDIA H100 80GB HBM3, AMD EPYC 9654". History places file runs under it, so it never changes its form.
std::string name_of_hardware(const HostAccess& host, const GpuChoice& choice);

}  // namespace sweepd
