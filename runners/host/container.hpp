// What a container hides from sweepd, and what it forbids.
#pragma once

#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// Whether this process has a PID namespace other than the host's own.
bool is_in_container(const Path& procfs = "/proc");
/// How many PID namespaces a process is in; 0 if that cannot be read.
std::size_t namespace_depth(pid_t pid);

/// A limit on the CPU time of the cgroup that sweepd and its jobs are in.
struct CpuQuota {
  double cpus = 0;
  Path cgroup;  ///< That sets it.

  /// How long its processes have had to wait for it, since it was made.
  [[nodiscard]] Seconds time_throttled() const;
};
SWEEPD_DECLARE_JSON(CpuQuota);

/// The tightest, under cgroup v1 or v2.
std::optional<CpuQuota> find_cpu_quota(const HostAccess& host);

/// Ends the message of a setting that the kernel or the driver has refused for want of rights.
std::string why_tuning_is_denied();

}  // namespace sweepd
