#pragma once

#include "results/profiles/explanation.hpp"

namespace sweepd {

/// Reads at least one profile of each side, one at a time, and compares the sides.
Explanation explain_profiles(const std::vector<Path>& before_files, const std::vector<Path>& after_files,
                             const std::optional<Focus>& focus = {});

}  // namespace sweepd
