// The runs that follow an alert up.
#pragma once

#include "daemon/core/loop.hpp"
#include "daemon/run/run_context.hpp"
#include "db/environment_store.hpp"
#include "results/alert.hpp"

namespace sweepd {

constexpr const char* kLastGoodConfig = "last-good";

struct FollowUpRun {
  RunSpec spec;
  std::vector<EnvironmentRow> locks;  ///< That its configs start with.
};

/// Those that the sweep asks for, and that have something to find.
std::vector<Inquiry> inquiries_for(Store& store, Alert& alert, const std::set<FollowUp>& wanted);

/// The run for the alert's next inquiry, with the rights of the run that is ending. Throws if it cannot be
/// made.
Async<FollowUpRun> plan_inquiry(const RunContext& context, Alert alert);

}  // namespace sweepd
