#pragma once

#include "daemon/ab/callers_place.hpp"
#include "daemon/ab/messages.hpp"

namespace sweepd {

/// What a command line of `ab` stands for.
struct AbSweep {
  Json settings;        ///< The keys of sweep.yaml. With --sweep, they go over that sweep's.
  Strings sides;        ///< The names of its configs, as they were typed.
  Strings named_paths;  ///< What may be the command's benchmark, from the top.
  Variables shell;
  Strings shell_inputs;
  Strings warnings;
};
AbSweep ab_sweep(Workshop& workshop, ReadAb request, const CallersPlace& place);

}  // namespace sweepd
