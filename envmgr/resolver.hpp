#pragma once

#include "envmgr/workshop.hpp"

namespace sweepd {

/// What the request's config means today, down to exact files and commits, and the cache key of that.
/// An index is asked only where `env.refresh` wants it or no earlier answer holds.
Lock resolve(Workshop& workshop);

}  // namespace sweepd
