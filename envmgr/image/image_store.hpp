#pragma once

#include "envmgr/workshop.hpp"

// Images in the cache. Each is unpacked once, so that no launch needs FUSE or competes with its
// decompression.
namespace sweepd {

/// What the config's image is today: a lock with only `image`, `image_digest` and `local_files`.
Lock resolve_image(Workshop& workshop);

/// Fetches it if it is not in the cache.
CacheItem ensure_image(Workshop& workshop, const Lock& lock);

/// With no mounts.
ImageEntry bare_entry(const Workshop& workshop, const Lock& lock);

/// The Python and the packages that a shell finds there after `prelude`.
EnvFacts facts_in(Workshop& workshop, const ImageEntry& entry, const std::string& prelude,
                  const Variables& variables);

}  // namespace sweepd
