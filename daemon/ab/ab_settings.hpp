#pragma once

#include "daemon/ab/messages.hpp"
#include "envmgr/workshop.hpp"

namespace sweepd {

/// Where `sweepctl ab` was typed.
struct CallersPlace {
  Path top;     ///< Of the repository.
  Path folder;  ///< Below that; empty at the top.
};
/// Throws an input error outside git.
CallersPlace find_callers_place(Workshop& workshop, const Path& directory);

/// The keys of sweep.yaml that `ab` stands for. With --sweep, they go over that sweep's.
Json ab_settings(Workshop& workshop, const ReadAb& request, const CallersPlace& place, Strings& warnings);

}  // namespace sweepd
