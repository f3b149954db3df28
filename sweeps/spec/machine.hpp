#pragma once

// What a run wants of its host. `sweeps/` fills these in and `runners/` applies them.

#include "base/cpu_list.hpp"
#include "base/names.hpp"

namespace sweepd {

enum class ClockMethod { kAuto, kApplication, kLock };
constexpr auto names_of(ClockMethod /*tag*/) { return std::array{"auto", "application", "lock"}; }

/// The `gpus_per_task` of a job that takes all the chosen cards.
constexpr int kAllGpus = 0;

/// In MHz.
struct GpuClocks {
  std::optional<int> graphics;
  std::optional<int> memory;
  ClockMethod method = ClockMethod::kAuto;

  [[nodiscard]] bool any() const { return graphics || memory; }
};
SWEEPD_DECLARE_JSON(GpuClocks);

/// The `machine:` section. Each member is named as its key.
struct MachineSpec {
  CpuList cpus;
  std::optional<int> numa;
  std::string governor;
  std::optional<int> cpu_frequency;  ///< In MHz.
  std::optional<bool> turbo;
  std::optional<bool> smt;
  std::optional<bool> aslr;
  Strings gpus;  ///< Indexes, UUIDs, or just "all".
  std::optional<bool> gpu_persistence;
  GpuClocks gpu_clocks;
  std::optional<int> gpu_power_limit;  ///< In watts.
  std::optional<int> gpus_per_task;
  Strings optional;    ///< Settings whose failure is only a warning.
  Seconds monitor{1};  ///< Between samples; zero for none.
  int reruns = 2;      ///< Of a disturbed task.
};
SWEEPD_DECLARE_JSON(MachineSpec);

/// The keys of `machine:` that tune something.
const Strings& tuning_keys();
bool is_governor_name(std::string_view name);

/// Where the host is read and tuned.
struct HostAccess {
  Path sysfs = "/sys";
  Path procfs = "/proc";
  Path kernel_log = "/dev/kmsg";
  std::string nvidia_smi = "nvidia-smi";
  std::string search_path;    ///< The daemon's PATH.
  std::string library_path;   ///< The daemon's LD_LIBRARY_PATH.
  Strings allowed_processes;  ///< `gpus.allow`.
  Seconds nvidia_smi_timeout{15};
};
SWEEPD_DECLARE_JSON(HostAccess);

}  // namespace sweepd
