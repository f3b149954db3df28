#pragma once

#include <vector>

#include "results/stats/samples.hpp"

namespace sweepd {

/// The coarsest step in which a timer may have given these readings, as a fraction of the smallest. Equal
/// readings show no more than that. 0 for what is counted and not timed, and where no two readings are equal.
double relative_tick(const Series& series, const std::vector<Launch>& before,
                     const std::vector<Launch>& after);

}  // namespace sweepd
