#pragma once

#include "sweeps/read/sweep_reader.hpp"

namespace sweepd {

/// Reads TorchBench's `config.yaml` in the request's folder, and the sweep that goes with it. The ends are
/// left as written, and the history empty.
Sweep read_bisection(const SweepRequest& request, const HostFile& host);

}  // namespace sweepd
