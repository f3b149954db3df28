#pragma once

#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

SlurmSpec parse_slurm(const YamlNode& node);

/// On Slurm, takes out the settings that need root on a node. Throws for one that is not optional, and warns
/// of the rest.
void fit_machine_to_executor(RunSpec& spec, const YamlNode& root, Strings& warnings);
/// On this host, slots are of all cards unless the sweep names some. On Slurm, they must fit an allocation.
void fit_slots_to_executor(RunSpec& spec, const Location& where, Strings& warnings);
void warn_of_few_rounds(const RunSpec& spec, Strings& warnings);

}  // namespace sweepd
