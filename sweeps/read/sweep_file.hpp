#pragma once

#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// Reads the keys of sweep.yaml. It touches no file, so configs and paths are left as written.
RunSpec parse_sweep_settings(const YamlNode& root);

Hooks parse_hooks(const YamlNode& node);

}  // namespace sweepd
