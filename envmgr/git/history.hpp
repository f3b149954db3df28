#pragma once

#include "envmgr/workshop.hpp"
#include "sweeps/spec/commit.hpp"

namespace sweepd {

struct HistoryEnds {
  std::string start;
  std::string end;
  // Where the user wrote them, for messages.
  const char* place_of_start = "";
  const char* place_of_end = "";
};

/// For a recipe that is still being read. The mirror is named, and git is given the password, by the masked
/// address.
EnvRequest with_masked_addresses(EnvRequest request);

/// The commits after `start` up to `end`, and those just outside that range; parents first. It gives both
/// ends in full. Throws an input error for an unknown one, or for more than `most`.
std::vector<Commit> read_history(Workshop& workshop, HistoryEnds& ends, std::size_t most);

/// The same for two commits that a run has built. `start` becomes their merge base.
std::vector<Commit> read_history_since_fork(Workshop& workshop, std::string& start, const std::string& end,
                                            std::size_t most);

/// Those of the candidates that came after a commit which a run has built, as far as git can tell.
Strings descendants_among(Workshop& workshop, const std::string& commit, const Strings& candidates);

}  // namespace sweepd
