#pragma once

#include "sweeps/spec/recipe.hpp"

namespace sweepd {

/// Fills `config` from a conda environment file, its `pip:` list included.
void read_conda_file(const Path& file, const Path& sweep_dir, Config& config, Strings& warnings);

/// Whether a text file is what `conda list` prints, plainly or with --export or --explicit.
bool is_conda_list(std::string_view text);
void read_conda_list(std::string_view text, const Path& file, const Path& sweep_dir, Config& config);

}  // namespace sweepd
