#pragma once

#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// The cells of a job's `matrix:` (null for none), as GitHub Actions expands one, each cut into `shards`.
std::vector<Cell> expand_matrix(const YamlNode* matrix, int shards);

}  // namespace sweepd
