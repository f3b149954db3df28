#include "runners/host/container.hpp"

#include <unistd.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "runners/host/kernel_files.hpp"

namespace sweepd {
namespace {

/// The folders of this process's cgroup and of those above it, in the hierarchies that can limit CPU time.
/// A container often has its own cgroup mounted as the top, whatever path the kernel gives.
std::vector<Path> cpu_cgroups(const HostAccess& host) {
  const Path unified = host.sysfs / "fs/cgroup";
  std::vector<Path> folders{unified, unified / "cpu"};
  for (const std::string& line : split(read_setting(host.procfs / "self/cgroup").value_or(""), '\n')) {
    const Strings parts = split(line, ':');
    if (parts.size() != 3 || !(parts[1].empty() || is_listed(split(parts[1], ','), "cpu"))) continue;
    Path folder = parts[1].empty() ? unified : unified / "cpu";
    for (const Path& name : Path(parts[2]).relative_path()) folders.push_back(folder /= name);
  }
  return folders;
}

std::optional<double> cpus_allowed_in(const Path& cgroup) {
  Strings words = split_words(read_setting(cgroup / "cpu.max").value_or(""));
  if (words.size() != 2)
    words = {read_setting(cgroup / "cpu.cfs_quota_us").value_or(""),
             read_setting(cgroup / "cpu.cfs_period_us").value_or("")};
  const double quota = parse_number(words[0]).value_or(0);
  const double period = parse_number(words[1]).value_or(0);
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

SWEEPD_DEFINE_JSON(CpuQuota, cpus, cgroup);

bool is_in_container(const Path& procfs) {
  // The kernel gives the first namespace this number on every host.
  constexpr const char* kHostsNamespace = "pid:[4026531836]";
  std::error_code unreadable;
  const Path own = std::filesystem::read_symlink(procfs / "self/ns/pid", unreadable);
  return !unreadable && own != kHostsNamespace;
}

std::size_t namespace_depth(pid_t pid) {
  const std::string status = read_setting(formatted("/proc/{}/status", pid)).value_or("");
  return split_words(labelled_value(status, "NSpid")).size();
}

Seconds CpuQuota::time_throttled() const {
  for (const std::string& line : split(read_setting(cgroup / "cpu.stat").value_or(""), '\n')) {
    const Strings words = split_words(line);
    if (words.size() != 2) continue;
    if (words[0] == "throttled_usec") return Seconds(parse_number(words[1]).value_or(0) / 1e6);
    if (words[0] == "throttled_time") return Seconds(parse_number(words[1]).value_or(0) / 1e9);
  }
  return Seconds(0);
}

std::optional<CpuQuota> find_cpu_quota(const HostAccess& host) {
  std::optional<CpuQuota> tightest;
  for (const Path& cgroup : cpu_cgroups(host)) {
    const std::optional<double> cpus = cpus_allowed_in(cgroup);
    if (cpus && (!tightest || *cpus < tightest->cpus)) tightest = {*cpus, cgroup};
  }
  return tightest;
}

std::string why_tuning_is_denied() {
  if (geteuid() != 0 && !is_in_container()) return "sweepd must run as root to tune the host";
  return "this host gives sweepd no right to tune it, as is usual in a container that is not privileged";
}

}  // namespace sweepd
