#pragma once

#include "sweeps/read/sweep_reader.hpp"

namespace sweepd {

/// Reads TorchBench's `config.yaml` in the request's folder, and the sweep that goes with it. The ends are
/// left as written, and the history empty.
Sweep read_bisection(const SweepRequest& request, const HostFile& host);

/// Makes a spec into a bisection's, whose configs and tasks come as the search goes.
void make_bisection(RunSpec& spec, BisectSpec bisect);

}  // namespace sweepd
