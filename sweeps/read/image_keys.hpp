#pragma once

#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {

std::string parse_image(const YamlNode& node);
/// Each is `SOURCE`, `SOURCE:TARGET`, or either with `:ro`.
std::vector<Mount> parse_mounts(const YamlNode& node);

/// Makes a config's image file absolute, and refuses the keys that an image cannot have.
void complete_image(const Recipe& recipe, Config& config, const Location& where);

}  // namespace sweepd
