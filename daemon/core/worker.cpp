#include "base/files.hpp"
#include "daemon/core/feature.hpp"
#include "daemon/core/messages.hpp"
#include "daemon/protocol/operations.hpp"
#include "envmgr/cache/cache.hpp"
#include "envmgr/cache/eviction.hpp"

namespace sweepd {

void add_core_operations(Operations& operations) {
  operations.add(admit_user);
  operations.add(+[](const TrimCache& asked) {
    return trim_cache(Cache(asked.cache), asked.limit, asked.min_free, asked.keep, asked.snapshots);
  });
  operations.add(+[](const RemoveTree& asked) {
    for (const Path& path : asked.paths) remove_tree(path);
    return Nothing();
  });
}

}  // namespace sweepd
