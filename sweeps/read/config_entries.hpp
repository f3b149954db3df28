#pragma once

// `configs:` in sweep.yaml, and the keys that an entry shares with the sweep.

#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {

Variables parse_vars(const YamlNode& node);
ProjectSpec parse_project(const YamlNode& node);

/// The entries as written. It touches no file.
std::vector<Config> parse_config_entries(const YamlNode& node);

}  // namespace sweepd
