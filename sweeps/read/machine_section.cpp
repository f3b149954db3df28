#include "sweeps/read/machine_section.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "sweeps/read/fields.hpp"

namespace sweepd {
namespace {

/// `[0, 1]` and `0,1` alike.
std::string as_comma_list(const YamlNode& node) {
  return node.is_list() ? join(as_text_list(node), ",") : as_text(node);
}

CpuList as_cpus(const YamlNode& node) {
  const std::string text = as_comma_list(node);
  const auto cpus = parse_cpu_list(text);
  if (!cpus || cpus->empty()) {
    reject(node.location, "'cpus' must list CPUs below {}, as in 24-47 or 0-3,8, but is '{}'", kMaxCpus,
           one_line(text, 60));
  }
  return *cpus;
}

Strings as_gpus(const YamlNode& node) {
  constexpr std::size_t kMostGpus = 256;
  Strings gpus = split_words(replace_all(as_comma_list(node), ",", " "));
  if (gpus.size() > kMostGpus)
    reject(node.location, "'gpus' lists more than the limit of {} cards", kMostGpus);
  for (const std::string& gpu : gpus) {
    const bool is_valid = parse_integer(gpu).value_or(-1) >= 0 || gpu.starts_with("GPU-") ||
                          gpu.starts_with("MIG-") || (gpu == "all" && gpus.size() == 1);
    if (!is_valid)
      reject(node.location,
             "'{}' names no GPU; write 'gpus: all', or list indexes or UUIDs from 'nvidia-smi -L'",
             one_line(gpu, 60));
  }
  return gpus;
}

int as_megahertz(const YamlNode& node) {
  const std::string text = lowercase(as_text(node));
  const bool has_unit = text.ends_with("mhz") || text.ends_with("ghz");
  const double number = parse_number(trim(text.substr(0, text.size() - (has_unit ? 3 : 0)))).value_or(0) *
                        (text.ends_with("ghz") ? 1000 : 1);
  if (!(number >= 50 && number <= 50'000)) {
    reject(node.location, "'{}' must be a frequency in MHz, such as 1410 or 2.5GHz, but is '{}'", node.key,
           one_line(node.text, 60));
  }
  return static_cast<int>(std::lround(number));
}

GpuClocks as_gpu_clocks(const YamlNode& node) {
  if (node.is_scalar())
    reject(node.location, "'gpu_clocks' names each clock, as in {{graphics: 900, memory: 5001}}");
  const Fields fields(node, {"graphics", "memory", "method"});
  GpuClocks clocks;
  fields.read("graphics", clocks.graphics, as_megahertz);
  fields.read("memory", clocks.memory, as_megahertz);
  fields.read("method", clocks.method, [](const YamlNode& name) {
    constexpr auto kNames = names_of(ClockMethod());
    return static_cast<ClockMethod>(as_choice(name, {kNames.begin(), kNames.end()}));
  });
  if (!clocks.any() && fields.find("method") != nullptr)
    reject(node.location, "'gpu_clocks' has a method but no clock; add one, as in 'graphics: 1410'");
  return clocks;
}

int as_watts(const YamlNode& node) {
  const std::string text = lowercase(as_text(node));
  const double number =
      parse_number(trim(text.substr(0, text.size() - (text.ends_with('w') ? 1 : 0)))).value_or(0);
  if (!(number >= 1 && number <= 10'000) || number != std::round(number))
    reject(node.location, "'{}' must be whole watts, such as 350, but is '{}'", node.key,
           one_line(node.text, 60));
  return static_cast<int>(number);
}

std::string as_governor(const YamlNode& node) {
  if (!is_governor_name(as_text(node)))
    reject(node.location, "'{}' is not a governor's name, such as performance", one_line(node.text, 60));
  return node.text;
}

Strings as_tuning_keys(const YamlNode& node) {
  if (node.is_scalar() && is_one_of(lowercase(node.text), {"true", "false"}))
    return as_bool(node) ? tuning_keys() : Strings();
  Strings keys;
  for (const YamlNode& item : as_list(node, "[governor, turbo]"))
    keys.push_back(tuning_keys()[as_choice(item, tuning_keys())]);
  return keys;
}

Seconds as_sampling_interval(const YamlNode& node) {
  if (is_one_of(lowercase(node.text), {"true", "false", "on", "off", "yes", "no"}))
    return as_bool(node) ? MachineSpec().monitor : Seconds::zero();
  const Seconds interval = as_duration(node);
  if (interval < Seconds(0.1) || interval > Seconds(3600))
    reject(node.location, "'monitor' must be false, or from 100ms to 1h");
  return interval;
}

}  // namespace

int as_gpus_per_task(const YamlNode& node) {
  if (node.text == "all") return kAllGpus;
  if (parse_integer(as_text(node)).value_or(0) < 1)
    reject(node.location,
           "'gpus_per_task' must be 'all', a number of cards from 1 up or, in a job, a key of its matrix, "
           "but is '{}'",
           one_line(node.text, 60));
  return as_integer(node, 1, 256);
}

MachineSpec parse_machine(const YamlNode& node) {
  Strings keys = tuning_keys();
  append(keys, {"gpus_per_task", "optional", "monitor", "reruns"});
  const Fields fields(node, keys);
  MachineSpec machine;
  fields.read("cpus", machine.cpus, as_cpus);
  fields.read("numa", machine.numa, [](const YamlNode& value) { return as_integer(value, 0, 1023); });
  fields.read("governor", machine.governor, as_governor);
  fields.read("cpu_frequency", machine.cpu_frequency, as_megahertz);
  fields.read("turbo", machine.turbo, as_bool);
  fields.read("smt", machine.smt, as_bool);
  fields.read("aslr", machine.aslr, as_bool);
  fields.read("gpus", machine.gpus, as_gpus);
  fields.read("gpu_persistence", machine.gpu_persistence, as_bool);
  fields.read("gpu_clocks", machine.gpu_clocks, as_gpu_clocks);
  fields.read("gpu_power_limit", machine.gpu_power_limit, as_watts);
  fields.read("gpus_per_task", machine.gpus_per_task, as_gpus_per_task);
  fields.read("optional", machine.optional, as_tuning_keys);
  fields.read("monitor", machine.monitor, as_sampling_interval);
  fields.read("reruns", machine.reruns, [](const YamlNode& value) { return as_integer(value, 0, 100); });
  return machine;
}

TuningPolicy parse_tuning_policy(const YamlNode& node) {
  const Fields fields(node, {"allow", "cpus", "gpus"});
  TuningPolicy policy;
  fields.read("allow", policy.allow, as_tuning_keys);
  fields.read("cpus", policy.cpus, as_cpus);
  fields.read("gpus", policy.gpus, as_gpus);
  return policy;
}

std::string policy_objection(const TuningPolicy& policy, const MachineSpec& machine) {
  const Json wanted = machine;
  const Json given = policy.defaults;
  for (const std::string& key : tuning_keys()) {
    if (wanted.at(key) != given.at(key) && !is_listed(policy.allow, key))
      return formatted(
          "machine.{} is not allowed on this host; remove it, or have it added to tuning.allow in the host "
          "file",
          key);
  }
  if (!policy.cpus.empty() && !without(machine.cpus, policy.cpus).empty())
    return formatted("machine.cpus is not allowed on this host; choose among {}",
                     format_cpu_list(policy.cpus));
  return "";
}

}  // namespace sweepd
