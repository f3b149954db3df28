#pragma once

#include "results/stats/comparison.hpp"
#include "sweeps/plan/plan.hpp"

namespace sweepd {

/// What the planner of `repeat: {min, max}` needs to know after `rounds`, except the tasks planned.
PlanProgress progress_after(int rounds, const Comparisons& comparisons, const std::vector<Series>& series,
                            const std::vector<Matchup>& matchups);

}  // namespace sweepd
