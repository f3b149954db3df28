#pragma once

#include <optional>

#include "base/types.hpp"

namespace sweepd {

/// Why a card's clocks are where they are. The bits are NVIDIA's.
enum ClockReason : unsigned {
  kGpuIdle = 0x1,
  kPowerCap = 0x4,
  kHardwareSlowdown = 0x8,
  kSoftwareThermal = 0x20,
  kHardwareThermal = 0x40,
  kPowerBrake = 0x80,
};
/// As nvidia-smi names them: "gpu_idle", "sw_power_cap".
Strings reason_names(unsigned reasons);

struct GpuSample {
  double time = 0;                           ///< Seconds since the job started.
  std::optional<double> utilization;         ///< Percent.
  std::optional<double> memory_utilization;  ///< Percent of the time, not of the space.
  std::optional<double> memory_used;         ///< MiB.
  std::optional<double> graphics_clock;      ///< MHz.
  std::optional<double> memory_clock;        ///< MHz.
  std::optional<double> power;               ///< W.
  std::optional<double> temperature;         ///< Degrees Celsius.
  unsigned reasons = 0;
};
SWEEPD_DECLARE_JSON(GpuSample);

struct GpuProcess {
  std::string gpu;  ///< Its UUID.
  pid_t pid = 0;    ///< 0 in the one row that stands for a list which the driver refuses to give.
  std::string name;
};
SWEEPD_DECLARE_JSON(GpuProcess);

/// "python (pid 12)"
std::string describe(const GpuProcess& process);

}  // namespace sweepd
