// The configs, jobs and tasks of an import. Decisions only.
#pragma once

#include "daemon/import/messages.hpp"
#include "sweeps/plan/plan.hpp"

namespace sweepd {

/// What the user has called the launches, whatever their folders say.
struct ImportedNames {
  Text config;
  Text job;
};

/// Gives a task for each launch. `spec` comes with the config and the job of a file that is on its own, and
/// gets those of the published launches.
std::vector<PlannedTask> plan_import(RunSpec& spec, const GatheredFiles& gathered,
                                     const ImportedNames& given);

}  // namespace sweepd
