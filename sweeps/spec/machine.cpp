#include "sweeps/spec/machine.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(GpuClocks, graphics, memory, method);
SWEEPD_DEFINE_JSON(MachineSpec, cpus, numa, governor, cpu_frequency, turbo, smt, aslr, gpus, gpu_persistence,
                   gpu_clocks, gpu_power_limit, gpus_per_task, optional, monitor, reruns);
SWEEPD_DEFINE_JSON(HostAccess, sysfs, procfs, kernel_log, nvidia_smi, search_path, library_path,
                   allowed_processes, nvidia_smi_timeout);

const Strings& tuning_keys() {
  static const Strings keys{"cpus", "numa", "governor",        "cpu_frequency", "turbo",          "smt",
                            "aslr", "gpus", "gpu_persistence", "gpu_clocks",    "gpu_power_limit"};
  return keys;
}

bool is_governor_name(std::string_view name) {
  return !name.empty() && name.size() < 32 && std::all_of(name.begin(), name.end(), [](char c) {
    return is_alphanumeric(c) || c == '_' || c == '-';
  });
}

}  // namespace sweepd
