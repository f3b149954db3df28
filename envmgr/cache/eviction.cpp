#include "envmgr/cache/eviction.hpp"

#include "base/clock.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/cache/handover.hpp"

namespace sweepd {
namespace {

Bytes total_size(const std::vector<CacheItem>& items) {
  Bytes total = 0;
  for (const CacheItem& item : items) total += item.bytes;
  return total;
}

}  // namespace

std::vector<CacheItem> plan_eviction(std::vector<CacheItem> items, Bytes limit, const Strings& keep) {
  std::sort(items.begin(), items.end(), [](const CacheItem& a, const CacheItem& b) {
    return std::pair(a.kind != ItemKind::kDownloads, a.last_used) <
           std::pair(b.kind != ItemKind::kDownloads, b.last_used);
  });
  std::map<std::string, int> users;
  for (const std::string& key : keep) ++users[key];
  for (const CacheItem& item : items) {
    for (const auto& [key, bytes] : item.uses) ++users[key];
  }
  std::vector<CacheItem> doomed;
  for (Bytes total = total_size(items); total > limit;) {
    const auto next =
        std::find_if(items.begin(), items.end(), [&](const CacheItem& item) { return users[item.key] == 0; });
    if (next == items.end()) break;
    for (const auto& [key, bytes] : next->uses) --users[key];
    total -= next->bytes;
    doomed.push_back(std::move(*next));
    items.erase(next);
  }
  return doomed;
}

Trimmed trim_cache(const Cache& cache, Bytes limit, Bytes min_free, Strings keep,
                   const SnapshotRule& snapshots) {
  Trimmed trimmed;
  const Fd no_builders = cache.try_lock(kWholeCacheLock, LockMode::kExclusive);
  if (!no_builders) return trimmed;
  cache.remove_unsealed();
  for (const std::string& commit : snapshots.needed) {
    if (const auto folder = cache.find_snapshot(commit)) keep.push_back(folder->filename());
  }
  std::vector<CacheItem> items;
  for (CacheItem& item : cache.all_items()) {
    const bool is_snapshot = item.kind == ItemKind::kSnapshot;
    if (is_snapshot && item.last_used >= snapshots.spared_after) keep.push_back(item.key);
    if (is_snapshot && item.last_used < snapshots.dropped_before && !is_listed(keep, item.key)) {
      cache.remove(item);
      trimmed.freed += item.bytes;
    } else {
      items.push_back(std::move(item));
    }
  }
  const Bytes total = trimmed.remaining = total_size(items);
  const Bytes shortfall = min_free - std::min(min_free, free_space(cache.temp_root()).value_or(min_free));
  limit = std::min(limit, total - std::min(total, shortfall));
  if (total <= limit) return trimmed;

  for (const CacheItem& item : items) {
    if (item.kind == ItemKind::kEnvironment && !cache.try_lock(item.key, LockMode::kExclusive))
      keep.push_back(item.key);
  }
  for (const CacheItem& item : plan_eviction(std::move(items), limit, keep)) {
    rescue_files(cache, item);
    cache.remove(item);
    trimmed.evicted.push_back(item.key);
    trimmed.freed += item.bytes;
    trimmed.remaining -= item.bytes;
  }
  wait_for_file_clock_tick();  // Removing a link stamps the file that other environments still share.
  return trimmed;
}

}  // namespace sweepd
