#include "runners/host/cpu_tuning.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "runners/host/kernel_files.hpp"

namespace sweepd {
namespace {

using FileSettings = std::vector<std::pair<Path, std::string>>;

std::vector<Path> cpufreq_folders(const HostAccess& host, const CpuList& cpus) {
  std::vector<Path> folders;
  for (const int cpu : cpus.empty() ? online_cpus(host) : cpus) {
    folders.push_back(cpu_file(host, cpu, "cpufreq"));
    if (!is_folder(folders.back()))
      fail(Fault::kFailure,
           "CPU {} has no frequency control ({} is missing), as is usual in a virtual machine", cpu,
           folders.back().string());
  }
  if (folders.empty()) fail(Fault::kFailure, "{} lists no CPU", cpu_root(host).string());
  return folders;
}

std::int64_t kilohertz_in(const Path& file, std::int64_t fallback) {
  return parse_integer(read_setting(file).value_or("")).value_or(fallback);
}

}  // namespace

void tune_smt(TuningJournal& journal, const HostAccess& host, bool wanted) {
  const Path control = cpu_root(host) / "smt/control";
  const std::string state = read_setting(control).value_or("missing");
  const std::string target = wanted ? "on" : "off";
  if (state == target) return;
  if (is_one_of(state, {"on", "off"})) {
    // Switching it on again wakes every sibling, also those that were offline before.
    std::vector<Undo> offline;
    for (const int cpu : wanted ? CpuList() : without(present_cpus(host), online_cpus(host)))
      offline.push_back({.file = cpu_file(host, cpu, "online"), .value = "0"});
    journal.save(offline);
    return journal.set_files({{control, target}});
  }
  if (present_cpus(host).empty() || (wanted && !is_smt_on(host)))
    fail(Fault::kFailure, "{} is {}", control.string(), state);
  FileSettings siblings;
  for (const int cpu : wanted ? CpuList() : sibling_cpus(host))
    siblings.emplace_back(cpu_file(host, cpu, "online"), "0");
  journal.set_files(siblings);
}

void tune_turbo(TuningJournal& journal, const HostAccess& host, bool wanted) {
  const auto turbo = find_turbo_switch(host);
  if (!turbo)
    fail(Fault::kFailure, "{} has neither intel_pstate/no_turbo nor cpufreq/boost", cpu_root(host).string());
  journal.set_files({{turbo->file, wanted ? turbo->on : turbo->off}});
}

void tune_governor(TuningJournal& journal, const HostAccess& host, const CpuList& cpus,
                   const std::string& governor) {
  FileSettings settings;
  for (const Path& folder : cpufreq_folders(host, cpus)) {
    const Strings known =
        split_words(read_setting(folder / "scaling_available_governors").value_or(governor));
    if (!is_governor_name(governor) || !is_listed(known, governor))
      fail(Fault::kFailure, "this host has no governor '{}'; {}", one_line(governor, 40),
           suggest(governor, known));
    settings.emplace_back(folder / "scaling_governor", governor);
  }
  journal.set_files(settings);
}

void tune_frequency(TuningJournal& journal, const HostAccess& host, const CpuList& cpus, int megahertz) {
  const std::int64_t wanted = std::int64_t{megahertz} * 1000;
  FileSettings settings;
  for (const Path& folder : cpufreq_folders(host, cpus)) {
    const std::int64_t least = kilohertz_in(folder / "cpuinfo_min_freq", 0);
    const std::int64_t most = kilohertz_in(folder / "cpuinfo_max_freq", INT32_MAX);
    if (wanted < least || wanted > most)
      fail(Fault::kFailure, "{} MHz is outside this CPU's {} to {} MHz", megahertz, least / 1000,
           most / 1000);
    // The minimum may never be above the maximum.
    std::array names{"scaling_min_freq", "scaling_max_freq"};
    if (wanted > kilohertz_in(folder / names[1], wanted)) std::swap(names[0], names[1]);
    for (const char* name : names) settings.emplace_back(folder / name, std::to_string(wanted));
  }
  journal.set_files(settings);
}

}  // namespace sweepd
