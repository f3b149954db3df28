#pragma once

#include "sweeps/spec/recipe.hpp"

namespace sweepd {

/// The files in configs/ in natural order, and then the other `entries`, with their back ends decided and no
/// packages read yet.
/// Files that are passed over and do not look like an editor's leavings are named in `warnings`.
std::vector<Config> list_configs(const Recipe& recipe, const std::vector<Config>& entries, Strings& warnings);
/// One of the entries, whatever is in configs/.
Config completed_config(const Recipe& recipe, Config entry);

/// Reads the config's file, whose content may show that it needs conda.
void read_config(const Recipe& recipe, Config& config, Strings& warnings);

}  // namespace sweepd
