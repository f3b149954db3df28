#include "sweeps/read/slurm_section.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "sweeps/read/fields.hpp"

namespace sweepd {
namespace {

Strings as_sbatch_options(const YamlNode& node) {
  Strings options = as_text_list(node);
  for (const std::string& option : options) {
    const std::string name = option.substr(0, option.find('='));
    if (!name.starts_with("--") || name.size() == 2 || contains(name, " "))
      reject(node.location, "write '{}' as one long option of sbatch, as in --qos=high",
             one_line(option, 60));
    if (is_one_of(name, {"--array", "--wrap", "--wait", "--test-only", "--job-name", "--output", "--error",
                         "--nodes", "--requeue", "--oversubscribe", "--exclusive", "--clusters", "--cluster",
                         "--export", "--chdir"}))
      reject(node.location, "sweepd decides {} itself; remove it", name);
    // sbatch takes any abbreviation that is not ambiguous.
    for (const auto& [full, shortest] : {std::pair<std::string_view, const char*>{"--cpu-freq", "--cpu-"},
                                         {"--gpu-freq", "--gpu-f"},
                                         {"--hint", "--hi"}}) {
      if (full.starts_with(name) && name.starts_with(shortest))
        reject(node.location,
               "{} acts only on what srun starts, and would do nothing here; start the job's command with "
               "'srun {}', or set it in the cluster's Prolog",
               full, one_line(option, 60));
    }
  }
  return options;
}

}  // namespace

SlurmSpec parse_slurm(const YamlNode& node) {
  const Fields fields(
      node, {"partition", "account", "constraint", "gpus", "time_limit", "max_allocations", "options"});
  SlurmSpec slurm;
  fields.read("partition", slurm.partition, as_text);
  fields.read("account", slurm.account, as_text);
  fields.read("constraint", slurm.constraint, as_text);
  fields.read("gpus", slurm.gpus, [](const YamlNode& count) { return as_integer(count, 0, 64); });
  fields.read("time_limit", slurm.time_limit, as_positive_duration);
  fields.read("max_allocations", slurm.max_allocations,
              [](const YamlNode& count) { return as_integer(count, 1, 1000); });
  fields.read("options", slurm.options, as_sbatch_options);
  return slurm;
}

void fit_machine_to_executor(RunSpec& spec, const YamlNode& root, Strings& warnings) {
  const YamlNode* section = root.find("machine");
  if (!spec.slurm || section == nullptr) return;
  MachineSpec& machine = spec.machine;
  const Location& where = section->location;
  Json settings = machine;
  const Json untuned = MachineSpec();
  for (const auto& [key, instead] : {std::pair{"governor", "start the job with 'srun --cpu-freq'"},
                                     {"cpu_frequency", "start the job with 'srun --cpu-freq'"},
                                     {"smt", "start the job with 'srun --hint=nomultithread'"},
                                     {"gpu_clocks", "start the job with 'srun --gpu-freq'"},
                                     {"gpu_power_limit", "set it in the cluster's Prolog"},
                                     {"turbo", "set it in the cluster's Prolog"},
                                     {"gpu_persistence", "set it in the cluster's Prolog"}}) {
    if (settings[key] == untuned.at(key)) continue;
    if (!is_listed(machine.optional, key))
      reject(where, "machine.{} needs root, which a Slurm job lacks; remove it, and {}", key, instead);
    warnings.push_back(
        formatted("going on without the optional machine.{}, which needs root on the node", key));
    settings[key] = untuned.at(key);
  }
  machine = settings.get<MachineSpec>();
}

void fit_slots_to_executor(RunSpec& spec, const Location& where, Strings& warnings) {
  const std::set<int> sizes = spec.slot_sizes();
  if (!spec.slurm && !sizes.empty() && spec.machine.gpus.empty()) spec.machine.gpus = {"all"};
  if (!spec.slurm || sizes.empty()) return;
  const int cards = spec.cards_of_allocation();
  if (*sizes.rbegin() > cards)
    reject(where, "gpus_per_task is {}, but an allocation has {}; raise slurm.gpus", *sizes.rbegin(),
           count_of(static_cast<std::size_t>(cards), "card"));
  for (const int size : sizes) {
    if (size != kAllGpus && cards % size != 0)
      warnings.push_back(
          formatted("gpus_per_task: {} leaves {} of an allocation's {} cards idle; change slurm.gpus", size,
                    cards % size, cards));
  }
}

void warn_of_few_rounds(const RunSpec& spec, Strings& warnings) {
  constexpr int kFewestPairs = 6;
  if (spec.spreads_rounds() && spec.configs.size() > 1 && spec.repeat > 1 &&
      std::max(spec.repeat, spec.repeat_max) < kFewestPairs)
    warnings.push_back(formatted("{}, a verdict takes at least {} rounds; raise 'repeat'",
                                 spec.slurm ? "on Slurm" : "with gpus_per_task", kFewestPairs));
}

}  // namespace sweepd
