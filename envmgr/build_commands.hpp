#pragma once

#include "envmgr/workshop.hpp"

namespace sweepd {

/// For whatever compiles in an environment: the installers' settings, its activation and the compiler cache.
Variables variables_for_building(Workshop& workshop, const Environment& environment);

/// Runs each checkout's `build`, and then `env.install`.
void run_build_commands(Workshop& workshop, const Environment& environment);

}  // namespace sweepd
