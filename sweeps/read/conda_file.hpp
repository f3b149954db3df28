#pragma once

#include "sweeps/spec/recipe.hpp"

namespace sweepd {

/// Fills `config` from a conda environment file, its `pip:` list included.
void read_conda_file(const Path& file, const Path& sweep_dir, Config& config);

}  // namespace sweepd
