// What nvidia-smi cannot say, asked of the libraries that come with it.
#pragma once

#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// The joules that these cards have used since the driver was loaded.
std::optional<double> read_energy_counters(const HostAccess& host, const std::vector<int>& indexes);

/// The UUIDs of the cards that CUDA finds under these variables, in its order. Empty if it does not start,
/// and nothing if it is not installed.
std::optional<Strings> read_cuda_cards(const HostAccess& host, const Variables& variables);

}  // namespace sweepd
