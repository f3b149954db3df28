// The runs that follow an alert up.
#pragma once

#include "daemon/alerts/budget.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/run/run_context.hpp"
#include "db/environment_store.hpp"
#include "results/alert.hpp"

namespace sweepd {

struct FollowUpRun {
  RunSpec spec;
  std::vector<EnvironmentRow> locks;  ///< That its configs start with.
};

/// Those that have something to find, by the sweep's `follow_up` if it names any.
std::vector<Inquiry> inquiries_for(Store& store, Alert& alert,
                                   const std::optional<std::set<FollowUp>>& named);

/// By how long that run's launches took.
CostOfCell cost_of_confirming(Store& store, RunId night, const RunSpec& spec);

/// Those whose builds or launches its next inquiry needs.
std::vector<RunId> runs_to_look_into(const Alert& alert);

/// The run for the alert's next inquiry, with the rights of the run that is ending. Throws if it cannot be
/// made.
Async<FollowUpRun> plan_inquiry(const RunContext& context, Alert alert);

}  // namespace sweepd
