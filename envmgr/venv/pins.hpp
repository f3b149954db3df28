#pragma once

#include "envmgr/workshop.hpp"

namespace sweepd {

/// Throws if a build or `env.install` has moved a package that the config lists to a version that the
/// config does not allow. `before` has the versions from before those commands.
void require_pins_hold(Workshop& workshop, const Path& prefix, const StringMap& before);

/// For a lock file: what has changed since `before`.
StringMap additions_since(const Path& prefix, const StringMap& before);

/// conda's packages, overlaid with what Python sees.
StringMap installed_packages(const Path& prefix);

}  // namespace sweepd
