#pragma once

#include "daemon/api/views.hpp"
#include "daemon/run/planner.hpp"
#include "daemon/run/run_context.hpp"

namespace sweepd {

using ContendersOfRuns = std::map<RunId, ContenderCount>;

/// Adds rounds to a run's races until they are settled. While it lives, its run is in `contenders`.
std::unique_ptr<Planner> make_race_planner(const RunContext& context, ContendersOfRuns& contenders);

}  // namespace sweepd
