#pragma once

#include "envmgr/workshop.hpp"

namespace sweepd {

/// Sends a build's compilers through ccache, so that another commit compiles only what differs. `home` is the
/// folder whose name differs between the two. False if there is no ccache.
bool use_compiler_cache(Workshop& workshop, const Path& home, Variables& variables);

}  // namespace sweepd
