#pragma once

#include "daemon/run/run_context.hpp"

namespace sweepd {

/// Moves a run of an older commit ahead of the runs of later ones, in the history of its line.
Async<> place_by_commit(RunContext& context);

/// The same for a commit that has run before. That needs no git, which an import lacks and CI's shallow
/// clones could not answer. Returns the run that now follows it.
std::optional<RunId> place_by_same_commit(Store& store, RunId id);

}  // namespace sweepd
