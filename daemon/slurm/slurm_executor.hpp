#pragma once

#include <memory>

#include "daemon/run/environments.hpp"
#include "daemon/run/executor.hpp"
#include "daemon/run/planner.hpp"
#include "daemon/run/run_context.hpp"

namespace sweepd {

std::unique_ptr<Executor> make_slurm_executor(RunContext& context, RunEnvironments& environments,
                                              const Planner& planner);

}  // namespace sweepd
