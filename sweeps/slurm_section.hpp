#pragma once

#include "sweeps/spec.hpp"
#include "sweeps/yaml.hpp"

namespace sweepd {

SlurmSpec parse_slurm(const YamlNode& node);

/// Takes out the settings that need root on a node. Throws for one that is not optional, and warns of the
/// rest.
void drop_root_settings(MachineSpec& machine, const Location& where, Strings& warnings);

}  // namespace sweepd
