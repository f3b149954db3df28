#pragma once

#include "daemon/api/views.hpp"
#include "daemon/run/planner.hpp"
#include "daemon/run/run_context.hpp"

namespace sweepd {

/// What the last look at a run found.
struct LastLook {
  std::optional<VerdictCount> verdicts;
  std::size_t most_tasks = 0;  ///< That the run can still come to have.
};
using LastLooks = std::map<RunId, LastLook>;

/// Adds rounds until the verdicts are settled. While it lives, its run is in `looks`.
std::unique_ptr<Planner> make_adaptive_planner(const RunContext& context, LastLooks& looks);

}  // namespace sweepd
