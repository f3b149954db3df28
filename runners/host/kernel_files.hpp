#pragma once

// Readings from sysfs and procfs. What a host does not have reads as nothing.

#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// Without the white space around it.
std::optional<std::string> read_setting(const Path& file);
/// Writes, then reads back. Throws if the value was refused or did not take.
void write_setting(const Path& file, const std::string& value);

Path cpu_root(const HostAccess& host);
/// `relative` is below the CPU's own folder: "cpufreq/scaling_governor".
Path cpu_file(const HostAccess& host, int cpu, const std::string& relative);
CpuList present_cpus(const HostAccess& host);
CpuList online_cpus(const HostAccess& host);
/// The online CPUs that are a second thread of some core.
CpuList sibling_cpus(const HostAccess& host);
/// These CPUs, with the threads of each core together.
std::vector<CpuList> cores_of(const HostAccess& host, CpuList cpus);
CpuList cpus_of_node(const HostAccess& host, int node);
/// The different values that these CPUs have in a file.
std::set<std::string> cpu_values(const HostAccess& host, const CpuList& cpus, const std::string& relative);

/// intel_pstate has `no_turbo`, and the other drivers `boost`.
struct TurboSwitch {
  Path file;
  std::string on;
  std::string off;
};
std::optional<TurboSwitch> find_turbo_switch(const HostAccess& host);
std::optional<bool> is_turbo_on(const HostAccess& host);
bool is_smt_on(const HostAccess& host);

/// True only if the PCI bus can be read, and has nothing of NVIDIA's on it.
bool lacks_nvidia_card(const HostAccess& host);

/// The value of `name=` on the kernel's command line.
std::optional<std::string> boot_option(const HostAccess& host, const std::string& name);
/// By `isolcpus=`, whatever flags it has.
CpuList isolated_cpus(const HostAccess& host);
/// What follows the colon on the first line that starts with `label`, as in cpuinfo and meminfo.
std::string labelled_value(std::string_view text, std::string_view label);

/// In seconds since boot, summed over CPUs.
struct CpuTimes {
  double processes = 0;  ///< Without interrupts, which a job's own I/O causes.
  double busy = 0;
  double total = 0;
};
/// Out of the text of /proc/stat; for the whole host if `cpus` is empty.
std::optional<CpuTimes> parse_cpu_times(std::string_view stat, const CpuList& cpus);

}  // namespace sweepd
