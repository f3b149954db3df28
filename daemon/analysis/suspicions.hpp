#pragma once

#include <vector>

#include "daemon/analysis/omissions.hpp"
#include "results/trend/level_verdicts.hpp"

namespace sweepd {

/// The losses of `max_loss` or more on a run's own line that are neither an alert nor dismissed, the largest
/// first.
std::vector<Unmeasured> unsettled_suspicions(const Levels& levels, const std::vector<Series>& series,
                                             const ComparisonRules& rules);

}  // namespace sweepd
