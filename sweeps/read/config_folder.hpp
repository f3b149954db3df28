#pragma once

#include "sweeps/spec/recipe.hpp"

namespace sweepd {

/// The configs of a sweep in natural order, with their back ends decided and no packages read yet.
/// Files that are passed over and do not look like an editor's leavings are named in `warnings`.
std::vector<Config> list_configs(const Recipe& recipe, Strings& warnings);

/// Reads the config's file, whose content may show that it needs conda.
void read_config(const Recipe& recipe, Config& config, Strings& warnings);

}  // namespace sweepd
