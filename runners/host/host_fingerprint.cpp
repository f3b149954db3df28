#include "runners/host/host_fingerprint.hpp"

#include <sys/utsname.h>
#include <cmath>

#include "base/cpu_list.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "runners/host/container.hpp"
#include "runners/host/kernel_files.hpp"
#include "runners/local/processes.hpp"

namespace sweepd {
namespace {

std::string on_or_off(std::optional<bool> value) { return !value ? "" : *value ? "on" : "off"; }

std::string all_of_them(const std::set<std::string>& values) {
  return join({values.begin(), values.end()}, ",");
}

StringMap describe_system(const HostAccess& host) {
  utsname system{};
  uname(&system);
  const std::string memory = labelled_value(read_setting(host.procfs / "meminfo").value_or(""), "MemTotal");
  // Whole GiB, because the exact figure changes with each boot.
  const long gibibytes = std::lround(std::strtod(memory.c_str(), nullptr) / kMiB);
  return {{"hostname", system.nodename},
          {"arch", system.machine},
          {"kernel", read_setting(host.procfs / "sys/kernel/osrelease").value_or(system.release)},
          {"kernel.cmdline", read_setting(host.procfs / "cmdline").value_or("")},
          {"boot_id", read_boot_id(host.procfs)},
          {"memory", memory.empty() ? "" : formatted("{} GiB", gibibytes)}};
}

StringMap describe_cpus(const HostAccess& host, const Placement& placement) {
  const std::string info = read_setting(host.procfs / "cpuinfo").value_or("");
  const CpuList online = online_cpus(host);
  const std::optional<CpuQuota> quota = find_cpu_quota(host);
  const auto setting = [&](const char* file) {
    return all_of_them(cpu_values(host, placement.cpus.empty() ? online : placement.cpus, file));
  };
  return {{"cpu.model", labelled_value(info, "model name")},
          {"cpu.microcode", labelled_value(info, "microcode")},
          {"cpu.online", format_cpu_list(online)},
          {"cpu.governor", setting("cpufreq/scaling_governor")},
          {"cpu.min_khz", setting("cpufreq/scaling_min_freq")},
          {"cpu.max_khz", setting("cpufreq/scaling_max_freq")},
          {"cpu.turbo", on_or_off(is_turbo_on(host))},
          {"cpu.smt", on_or_off(is_smt_on(host))},
          {"cpu.quota", quota ? formatted("{:g}", quota->cpus) : ""},
          {"job.cpus", format_cpu_list(placement.cpus)},
          {"job.numa", placement.memory_node ? std::to_string(*placement.memory_node) : ""},
          {"job.aslr", on_or_off(placement.aslr)}};
}

StringMap describe_gpus(const GpuBackend& backend, const GpuChoice& choice) {
  StringMap facts = backend.facts(choice.uuids());
  for (const ChosenGpu& gpu : choice.gpus) {
    if (gpu.locked.graphics)
      facts[formatted("gpu.{}.locked_graphics_mhz", gpu.index)] = std::to_string(*gpu.locked.graphics);
    if (gpu.locked.memory)
      facts[formatted("gpu.{}.locked_memory_mhz", gpu.index)] = std::to_string(*gpu.locked.memory);
  }
  facts["job.gpus"] = choice.devices();
  return facts;
}

}  // namespace

std::string name_of_hardware(const HostAccess& host, const GpuChoice& choice) {
  const StringMap facts = choice.gpus.empty() ? StringMap() : gpu_backend(host)->facts(choice.uuids());
  std::set<std::string> cards;
  for (const ChosenGpu& gpu : choice.gpus)
    cards.insert(value_or(facts, formatted("gpu.{}.name", gpu.index), "GPU") +
                 (gpu.is_partition() ? " MIG" : ""));
  const std::string model = labelled_value(read_setting(host.procfs / "cpuinfo").value_or(""), "model name");
  Strings parts(cards.begin(), cards.end());
  parts.push_back(model.empty() ? describe_system(host).at("arch") : model);
  return join(split_words(join(parts, ", ")), " ");
}

StringMap take_fingerprint(const HostAccess& host, const Placement& placement, const GpuChoice& choice) {
  StringMap facts = describe_system(host);
  facts.merge(describe_cpus(host, placement));
  try {
    if (const auto backend = gpu_backend(host); backend->why_absent().empty())
      facts.merge(describe_gpus(*backend, choice));
  } catch (const Error&) {
    if (!choice.gpus.empty()) throw;
    facts["gpu.driver"] = "no answer";  // A sweep that uses no GPU need not wait for one.
  }
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

}  // namespace sweepd
