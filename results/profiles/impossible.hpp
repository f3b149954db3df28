#pragma once

#include "results/profiles/timeline.hpp"

namespace sweepd {

/// Takes out the events whose times a profiler has plainly got wrong, and returns a warning for each kind.
Strings set_aside_impossible(Timeline& timeline);

}  // namespace sweepd
