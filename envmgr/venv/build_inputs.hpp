#pragma once

#include "envmgr/workshop.hpp"

namespace sweepd {

/// All that a compiler may be given, apart from packages: variables, the installer's options, and the
/// compilers on PATH. Whatever is built from source is keyed by it.
Json build_inputs(const Workshop& workshop);

/// Whether packages are built among the environment's other packages, and so against them.
bool builds_without_isolation(const Workshop& workshop);

/// A cache for pip that shares its downloads, and none of the wheels that it has built: pip knows those only
/// by their source's address.
Path pip_cache_without_builds(Workshop& workshop);

}  // namespace sweepd
