#pragma once

#include "daemon/compare/messages.hpp"
#include "results/stats/along.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

std::vector<PlannedCell> planned_cells(const RunSpec& spec);

RankingsView rank_settings(const RankSettings& request);

}  // namespace sweepd
