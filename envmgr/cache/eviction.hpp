#pragma once

#include "envmgr/cache/cache.hpp"

namespace sweepd {

/// What to delete so that the rest takes at most `limit` bytes: first the installers' download caches,
/// then the least recently used. Nothing in `keep` goes, nor anything that a remaining item uses.
std::vector<CacheItem> plan_eviction(std::vector<CacheItem> items, Bytes limit, const Strings& keep);

/// Evicts down to `limit`, and further while the disk has less than `min_free` free.
/// Passes over environments that someone has open.
Trimmed trim_cache(const Cache& cache, Bytes limit, Bytes min_free, Strings keep,
                   const SnapshotRule& snapshots);

}  // namespace sweepd
