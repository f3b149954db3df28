// A job's service is a step that lingers, from before its first attempt until after its last.
#pragma once

#include "daemon/core/loop.hpp"
#include "daemon/execute/attempts.hpp"
#include "daemon/run/environments.hpp"
#include "daemon/run/run_context.hpp"
#include "db/step_store.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// Commits a step for the task's service, or joins a transaction that will. Returns it, and what it runs.
BegunStep begin_service(const RunContext& context, const PlannedTask& task, const Environment& environment);

/// Stops the service of these cards, unless it is the one that this task is to turn to.
Async<> release_service_unless_for(RunContext& context, PlannedTask task, std::string gpus);

}  // namespace sweepd
