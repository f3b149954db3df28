#pragma once

#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// The joules that these cards have used since the driver was loaded. nvidia-smi has no field for that, so
/// this asks the library that comes with it.
std::optional<double> read_energy_counters(const HostAccess& host, const Strings& uuids);

}  // namespace sweepd
