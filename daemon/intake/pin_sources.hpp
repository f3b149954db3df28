#pragma once

#include "envmgr/environment.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// Fixes the commit of every checkout and config, and takes a copy of uncommitted work where one asks for it.
/// `tools` has the cache and the submitter's variables. `offline` asks no remote repository. Returns the
/// addresses with a login that the repositories on this host have as their remotes.
Strings pin_sources(RunSpec& spec, const EnvRequest& tools, bool offline, Strings& warnings);

}  // namespace sweepd
