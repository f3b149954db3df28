#pragma once

#include "envmgr/environment.hpp"
#include "envmgr/workshop.hpp"

namespace sweepd {

/// What the request's config means today, down to exact files and commits, and the cache key of that.
/// An index is asked only where `env.refresh` wants it or no earlier answer holds.
Lock resolve(Workshop& workshop);

/// For a lock from earlier that is about to be built. Files on this host may have changed since, and
/// their new contents must not be cached under the old key.
Lock bring_up_to_date(Workshop& workshop, Lock lock);

}  // namespace sweepd
