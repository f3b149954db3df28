#include "runners/host/telemetry.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(HostSample, time, cpu, memory);
SWEEPD_DEFINE_JSON(Telemetry, host, gpus);
SWEEPD_DEFINE_JSON(WatchSpec, host, gpus, interval);

}  // namespace sweepd
