#pragma once

#include "runners/host/finding.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// Times one fixed piece of work again and again for half a second, on the first of `cpus` if any.
Finding measure_timing_noise(const CpuList& cpus);

}  // namespace sweepd
