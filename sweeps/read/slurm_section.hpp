#pragma once

#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

SlurmSpec parse_slurm(const YamlNode& node);

/// On Slurm, takes out the settings that need root on a node. Throws for one that is not optional, and warns
/// of the rest.
void fit_machine_to_executor(RunSpec& spec, const YamlNode& root, Strings& warnings);
void warn_of_few_rounds(const RunSpec& spec, Strings& warnings);

}  // namespace sweepd
