#include "runners/gpu/gpu_sample.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(GpuSample, time, utilization, memory_utilization, memory_used, graphics_clock,
                   memory_clock, power, temperature, reasons);
SWEEPD_DEFINE_JSON(GpuProcess, gpu, pid, name);

Strings reason_names(unsigned reasons) {
  Strings names;
  for (const char* name :
       {"gpu_idle", "applications_clocks_setting", "sw_power_cap", "hw_slowdown", "sync_boost",
        "sw_thermal_slowdown", "hw_thermal_slowdown", "hw_power_brake_slowdown", "display_clocks_setting"}) {
    if ((reasons & 1) != 0) names.emplace_back(name);
    reasons >>= 1;
  }
  return names;
}

std::string describe(const GpuProcess& process) {
  return formatted("{} (pid {})", process.name.empty() ? "a process" : process.name, process.pid);
}

}  // namespace sweepd
