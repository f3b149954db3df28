#pragma once

#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

int as_gpus_per_task(const YamlNode& node);
MachineSpec parse_machine(const YamlNode& node);

/// The host file's `tuning:`, which limits what sweeps may set.
struct TuningPolicy {
  Strings allow = tuning_keys();
  CpuList cpus;  ///< Empty: any.
  Strings gpus;  ///< Empty: any. Checked once the cards are known, since each has two names.
  /// The host's own `defaults.machine`, which every sweep may keep.
  MachineSpec defaults;
};
TuningPolicy parse_tuning_policy(const YamlNode& node);

/// Why the host does not let a sweep have this; empty if it does.
std::string policy_objection(const TuningPolicy& policy, const MachineSpec& machine);

}  // namespace sweepd
