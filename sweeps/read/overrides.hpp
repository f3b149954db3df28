#pragma once

#include "sweeps/read/yaml.hpp"

namespace sweepd {

/// Mappings merge key by key; for anything else, `upper` wins.
YamlNode merge_yaml(YamlNode lower, const YamlNode& upper);

/// Applies `--set a.b=VALUE`. A job is picked by its name or by its index from 0.
void apply_setting(YamlNode& root, const std::string& assignment);

/// Applies `--var NAME=VALUE`. The value is text, whatever it looks like. It also replaces a job's own.
void apply_variable(YamlNode& root, const std::string& assignment);

}  // namespace sweepd
