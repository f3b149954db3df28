#pragma once

#include <vector>

#include "results/alert.hpp"
#include "results/stats/samples.hpp"
#include "results/trend/line.hpp"
#include "results/trend/standing.hpp"

namespace sweepd {

/// `known` are the line's alerts and suspicions so far. Returns the new suspicions, which have no id, the
/// largest first. After them come the known ones that have gained a series, or in which one has recovered.
std::vector<Alert> judge_last_night(const Line& line, const std::vector<Series>& series,
                                    std::vector<Alert> known);

/// Of the last night, which need not be on the line.
Standings standings_of_last_night(const Line& line, const std::vector<Series>& series,
                                  std::vector<Alert> known);

}  // namespace sweepd
