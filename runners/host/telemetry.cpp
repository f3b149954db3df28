#include "runners/host/telemetry.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(HostSample, time, cpu, memory);
SWEEPD_DEFINE_JSON(Telemetry, host, gpus);
SWEEPD_DEFINE_JSON(WatchSpec, host, gpus, interval, shares_cpus, are_cpus_reserved, quota, all_gpus, feed);
SWEEPD_DEFINE_JSON(GpuCosts, energy, is_estimate, peak_memory);

}  // namespace sweepd
