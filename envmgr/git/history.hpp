#pragma once

#include "envmgr/workshop.hpp"
#include "sweeps/spec/commit.hpp"

namespace sweepd {

/// The commits after `start` up to `end`, and those just outside that range; parents first. It gives both
/// ends in full. Throws an input error for an unknown one, or for more than `most`.
std::vector<Commit> read_history(Workshop& workshop, std::string& start, std::string& end, std::size_t most);

/// The same for two commits that a run has built. `start` becomes their merge base.
std::vector<Commit> read_history_since_fork(Workshop& workshop, std::string& start, const std::string& end,
                                            std::size_t most);

}  // namespace sweepd
