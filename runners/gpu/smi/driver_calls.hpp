// What nvidia-smi cannot say, asked of the libraries that come with it.
#pragma once

#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// The joules that these cards have used since the driver was loaded.
std::optional<double> read_energy_counters(const HostAccess& host, const std::vector<int>& indexes);

/// CUDA's number for each card in bus order, by UUID. Empty if it does not start.
std::map<std::string, int> read_cuda_numbers(const HostAccess& host);

}  // namespace sweepd
