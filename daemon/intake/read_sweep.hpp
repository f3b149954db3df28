#pragma once

#include <functional>

#include "daemon/api/worker_messages.hpp"
#include "envmgr/environment.hpp"
#include "sweeps/read/host_file.hpp"
#include "sweeps/read/sweep_reader.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// For a kind of sweep that has a reader of its own. `pin_more` follows the pinning of its checkouts.
Submission read_and_pin(const ReadSweep& request,
                        const std::function<Sweep(const SweepRequest&, const HostFile&)>& read,
                        const std::function<void(RunSpec&, const EnvRequest&)>& pin_more = nullptr);

}  // namespace sweepd
