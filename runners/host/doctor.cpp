#include "runners/host/doctor.hpp"

#include <linux/capability.h>
#include <unistd.h>

#include "base/cpu_list.hpp"
#include "base/error.hpp"
#include "base/identity.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "runners/host/container.hpp"
#include "runners/host/gpu_doctor.hpp"
#include "runners/host/kernel_files.hpp"
#include "runners/host/placement.hpp"
#include "runners/host/timing_noise.hpp"

namespace sweepd {
namespace {

Finding uncontrollable(const std::string& check) {
  return {check, Health::kNote, "this host offers no control of it, as is usual in a virtual machine",
          remedy_on_host("fix it in the firmware, or measure on bare metal")};
}

Finding examine_turbo(const DoctorRequest& request) {
  const auto is_on = is_turbo_on(request.host);
  return is_on ? tunable("turbo", !*is_on, request.defaults.turbo == false, *is_on ? "on" : "off",
                         "turbo: false")
               : uncontrollable("turbo");
}

Finding examine_governor(const DoctorRequest& request, const CpuList& cpus) {
  const auto governors = cpu_values(request.host, cpus, "cpufreq/scaling_governor");
  if (governors.empty()) return uncontrollable("governor");
  const std::string names = join({governors.begin(), governors.end()}, ", ");
  return tunable("governor", names == "performance", !request.defaults.governor.empty(), names,
                 "governor: performance");
}

Finding examine_frequency(const DoctorRequest& request, const CpuList& cpus) {
  constexpr double kToleranceMegahertz = 15;
  std::set<double> megahertz;
  for (const char* file :
       {"cpufreq/scaling_min_freq", "cpufreq/scaling_max_freq", "cpufreq/scaling_cur_freq"}) {
    for (const std::string& value : cpu_values(request.host, cpus, file))
      megahertz.insert(parse_number(value).value_or(0) / 1000);
  }
  if (megahertz.empty()) return uncontrollable("cpu-frequency");
  return tunable("cpu-frequency", *megahertz.rbegin() - *megahertz.begin() <= 2 * kToleranceMegahertz,
                 request.defaults.cpu_frequency.has_value(),
                 formatted("from {:.0f} to {:.0f} MHz", *megahertz.begin(), *megahertz.rbegin()),
                 "cpu_frequency: MHZ");
}

Finding examine_sleep_states(const HostAccess& host) {
  for (const char* option : {"intel_idle.max_cstate", "processor.max_cstate", "idle"}) {
    const std::string value = boot_option(host, option).value_or("");
    if (is_one_of(value, {"0", "1", "poll"}))
      return {"c-states", Health::kOk, formatted("{}={}", option, value)};
  }
  return {"c-states", Health::kWarning, "CPUs may sleep deeply, and wake slowly",
          remedy_on_host("boot with intel_idle.max_cstate=1, or on AMD processor.max_cstate=1")};
}

std::vector<Finding> examine_isolation(const DoctorRequest& request) {
  const CpuList isolated = isolated_cpus(request.host);
  const CpuList pinned = pinned_cpus(request.defaults, request.host);
  const std::string list = format_cpu_list(isolated);
  return {finding_that(!isolated.empty(), "isolation",
                       isolated.empty() ? "no CPU is isolated" : "CPUs " + list, Health::kWarning,
                       remedy_on_host("boot with isolcpus= and nohz_full= for the CPUs that jobs will use")),
          finding_that(!pinned.empty() && (isolated.empty() || without(pinned, isolated).empty()), "pinning",
                       pinned.empty() ? "the host's defaults pin no CPUs"
                                      : "the host's defaults pin jobs to " + format_cpu_list(pinned),
                       pinned.empty() ? Health::kNote : Health::kWarning,
                       formatted("set 'machine: {{cpus: {}}}'{}", list.empty() ? "LIST" : list,
                                 is_in_container() ? ", but only if no other tenant uses those CPUs" : ""))};
}

Finding examine_permissions(const HostAccess& host) {
  if (is_in_container())
    return {"permissions", Health::kNote,
            "sweepd is in a container: it can pin jobs and choose GPUs, but tuning needs a privileged one",
            "leave tuning out of the sweep, or list it in machine.optional"};
  if (geteuid() != 0)
    return {"permissions", Health::kWarning,
            "sweepd is not root: it can pin jobs and choose GPUs, but not tune the host",
            "install the systemd service"};
  const auto turbo = find_turbo_switch(host);
  for (const Path& file : {turbo ? turbo->file : Path(), cpu_file(host, 0, "cpufreq/scaling_governor"),
                           cpu_root(host) / "smt/control"}) {
    if (access(file.c_str(), W_OK) != 0 && errno != ENOENT)
      return {"permissions", Health::kWarning, file.string() + " is read-only",
              "give sweepd a writable /sys"};
  }
  const bool may_tune_gpus = has_capability(CAP_SYS_ADMIN);
  return finding_that(may_tune_gpus, "permissions",
                      may_tune_gpus ? "sweepd runs as root, and can tune the host"
                                    : "sweepd runs as root, but lacks the right to tune a GPU",
                      Health::kWarning, "give it CAP_SYS_ADMIN, or leave GPU settings out of the sweep");
}

Finding examine_quota(const HostAccess& host) {
  const std::optional<CpuQuota> quota = find_cpu_quota(host);
  if (!quota) return {"cpu-quota", Health::kOk, "none"};
  const std::size_t visible = original_affinity().size();
  return finding_that(quota->cpus >= static_cast<double>(visible), "cpu-quota",
                      formatted("{:g} CPUs' time, on {}", quota->cpus, count_of(visible, "CPU")),
                      Health::kWarning,
                      formatted("libraries start a thread for each CPU, and are then throttled; set "
                                "'vars: {{OMP_NUM_THREADS: {}}}', or raise the quota",
                                std::max(1, static_cast<int>(quota->cpus))));
}

}  // namespace

SWEEPD_DEFINE_JSON(DoctorRequest, host, defaults, is_busy);

std::vector<Finding> examine_machine(const DoctorRequest& request) {
  const CpuList online = online_cpus(request.host);
  const bool smt = is_smt_on(request.host);
  std::vector<Finding> findings{
      examine_permissions(request.host),
      examine_turbo(request),
      tunable("smt", !smt, request.defaults.smt == false, smt ? "on" : "off", "smt: false"),
      examine_governor(request, online),
      examine_frequency(request, online),
      examine_sleep_states(request.host),
      examine_quota(request.host)};
  append(findings, examine_isolation(request));
  append(findings, examine_gpus(request));
  findings.push_back(request.is_busy ? Finding{"noise", Health::kNote,
                                               "not measured, as that would disturb the current run",
                                               "ask again when the queue is empty"}
                                     : measure_timing_noise(pinned_cpus(request.defaults, request.host)));
  return findings;
}

}  // namespace sweepd
