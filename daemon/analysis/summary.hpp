#pragma once

#include "daemon/analysis/sides.hpp"

namespace sweepd {

/// All that is said of a comparison as a whole, with its gate.
/// `is_ending`: the run has only its publishing left.
ComparisonSummary comparison_summary(Store& store, const CompareRuns& request, const Sides& sides,
                                     const std::vector<Series>& series, const Comparisons& comparisons,
                                     bool is_ending = false);

}  // namespace sweepd
