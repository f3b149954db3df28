#include "runners/host/doctor.hpp"

#include <unistd.h>

#include "base/cpu_list.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/gpu/gpu_sample.hpp"
#include "runners/host/kernel_files.hpp"
#include "runners/host/placement.hpp"
#include "runners/host/timing_noise.hpp"
#include "runners/host/validity.hpp"

namespace sweepd {
namespace {

/// A setting that a sweep can tune is well if it is right now, or if the host's defaults see to it.
Finding tunable(const std::string& check, bool is_right, bool is_in_defaults, const std::string& detail,
                const std::string& setting) {
  return finding_that(
      is_right || is_in_defaults, check,
      detail + (!is_right && is_in_defaults ? "; the host's defaults tune it for each run" : ""),
      Health::kWarning, formatted("set 'machine: {{{}}}' in the sweep or the host's defaults", setting));
}

Finding uncontrollable(const std::string& check) {
  return {check, Health::kNote, "this host offers no control of it, as is usual in a virtual machine",
          "fix it in the firmware, or measure on bare metal"};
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
          "boot with intel_idle.max_cstate=1, or on AMD processor.max_cstate=1"};
}

std::vector<Finding> examine_isolation(const DoctorRequest& request) {
  const CpuList isolated = isolated_cpus(request.host);
  const CpuList pinned = pinned_cpus(request.defaults, request.host);
  const std::string list = format_cpu_list(isolated);
  return {
      finding_that(!isolated.empty(), "isolation", isolated.empty() ? "no CPU is isolated" : "CPUs " + list,
                   Health::kWarning, "boot with isolcpus= and nohz_full= for the CPUs that jobs will use"),
      finding_that(!pinned.empty() && (isolated.empty() || without(pinned, isolated).empty()), "pinning",
                   pinned.empty() ? "the host's defaults pin no CPUs"
                                  : "the host's defaults pin jobs to " + format_cpu_list(pinned),
                   pinned.empty() ? Health::kNote : Health::kWarning,
                   formatted("set 'machine: {{cpus: {}}}', which also sets GOMP_CPU_AFFINITY",
                             list.empty() ? "LIST" : list))};
}

Finding examine_permissions(const HostAccess& host) {
  const bool is_root = geteuid() == 0;
  const auto turbo = find_turbo_switch(host);
  for (const Path& file : {turbo ? turbo->file : Path(), cpu_file(host, 0, "cpufreq/scaling_governor"),
                           cpu_root(host) / "smt/control"}) {
    if (is_root && access(file.c_str(), W_OK) != 0 && errno != ENOENT)
      return {"permissions", Health::kWarning, file.string() + " is read-only",
              "run sweepd outside a container, with a writable /sys"};
  }
  return finding_that(is_root, "permissions",
                      is_root ? "sweepd runs as root, and can tune the host"
                              : "sweepd is not root: it can pin jobs and choose GPUs, but not tune the host",
                      Health::kWarning, "install the systemd service");
}

std::vector<Finding> examine_card(const DoctorRequest& request, const CardState& card,
                                  const std::vector<GpuProcess>& processes) {
  const std::string name = formatted("gpu{}", card.index);
  if (!card.fault.empty())
    return {{name, Health::kError, card.fault, "look for Xid errors in dmesg; reset the card, or reboot"}};
  const std::string& clock = card.clock;
  Strings users;
  for (const GpuProcess& process : processes) {
    if (process.gpu == card.uuid) users.push_back(describe(process));
  }
  Validity validity;
  validity.take_sample({.index = card.index}, card.sample);
  return {{name, Health::kOk, card.description},
          tunable(name + "-persistence", card.persistence == "enabled",
                  request.defaults.gpu_persistence == true || request.defaults.gpu_clocks.any(),
                  card.persistence, "gpu_persistence: true"),
          tunable(name + "-clocks", !card.is_clock_default, request.defaults.gpu_clocks.any(),
                  clock.empty() ? "no application clock is set"
                                : formatted("the application clock is {} MHz", clock),
                  "gpu_clocks: {graphics: MHZ}"),
          finding_that(validity.disturbances().empty(), name + "-throttling",
                       !card.has_reasons                 ? "not reported"
                       : validity.disturbances().empty() ? "none"
                                                         : join(validity.disturbances(), "; "),
                       Health::kWarning, "check its cooling and its power supply"),
          finding_that(users.empty() || request.is_busy, name + "-processes",
                       users.empty() ? "none" : join_some(users, 5), Health::kWarning,
                       "end them; GPU tasks wait until then")};
}

std::vector<Finding> examine_gpus(const DoctorRequest& request) try {
  const auto backend = gpu_backend(request.host);
  const std::vector<CardState> cards =
      backend->why_absent().empty() ? backend->inspect() : std::vector<CardState>();
  if (cards.empty())
    return {{"gpu", Health::kNote, "no GPU was found",
             "for GPU sweeps, install NVIDIA's driver, or set paths.nvidia_smi"}};
  const std::vector<GpuProcess> processes = backend->processes({});
  std::vector<Finding> findings;
  for (const CardState& card : cards) append(findings, examine_card(request, card, processes));
  return findings;
} catch (const Error& error) {
  return {
      {"gpu", Health::kError, error.what(), "look for Xid errors in dmesg; reload the driver, or reboot"}};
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
      examine_sleep_states(request.host)};
  append(findings, examine_isolation(request));
  append(findings, examine_gpus(request));
  findings.push_back(request.is_busy ? Finding{"noise", Health::kNote,
                                               "not measured, as that would disturb the current run",
                                               "ask again when the queue is empty"}
                                     : measure_timing_noise(pinned_cpus(request.defaults, request.host)));
  return findings;
}

}  // namespace sweepd
