#include "envmgr/cache/inspection.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace sweepd {
namespace {

std::string describe_paths(std::string_view verb, const Strings& paths) {
  Strings brief;
  for (const std::string& path : paths) {
    constexpr std::string_view kSite = "site-packages/";
    const std::size_t site = path.find(kSite);
    brief.push_back(one_line(site == std::string::npos ? path : path.substr(site + kSite.size())));
  }
  return formatted("{} {}", verb, join_some(brief, 3));
}

Strings outside_prefix(Strings paths) {
  std::erase_if(paths, is_in_prefix);
  return paths;
}

bool links_any(const Manifest& manifest, const std::set<std::uint64_t>& inodes) {
  return std::any_of(manifest.begin(), manifest.end(),
                     [&](const auto& entry) { return inodes.contains(entry.second.inode); });
}

void drop(const Cache& cache, const CacheItem& item, bool is_prefix_damaged) {
  cache.unseal(item.key);
  // A conda base links to conda's unpacked packages, so they may share the damage. So with pixi.
  if (item.kind == ItemKind::kBase && is_present(cache.prefix(item.key) / "conda-meta"))
    remove_unpacked_conda_packages(cache);
  if (is_prefix_damaged && is_present(cache.prefix(item.key) / "conda-meta/pixi"))
    remove_tree(cache.downloads("pixi"));
}

void drop_with_relatives(const Cache& cache, const CacheItem& item, const TreeChanges& changes,
                         bool is_in_use) {
  const std::set<std::uint64_t>& written = changes.written_inodes;
  for (const CacheItem& other : written.empty() ? std::vector<CacheItem>() : cache.sealed_items()) {
    const auto manifest = cache.manifest(other.key);
    if (other.key == item.key || (manifest && !links_any(*manifest, written))) continue;
    if (!is_in_use) rescue_files(cache, other);
    drop(cache, other, true);
  }
  // A file that was edited and then deleted here shows only there.
  for (const auto& [key, bytes] : item.uses) inspect_item(cache, key, std::nullopt, std::nullopt, is_in_use);
  if (!is_in_use) put_aside(cache, item, changes.added);
  // Last, so that an inspection that is cut short finds the damage again.
  drop(cache, item, std::any_of(changes.damaged.begin(), changes.damaged.end(), is_in_prefix));
}

}  // namespace

Inspection inspect_item(const Cache& cache, const std::string& key, std::optional<std::int64_t> since_ns,
                        const std::optional<Holder>& user, bool is_in_use,
                        const std::function<void(const Strings&)>& see_added) {
  auto item = cache.find(key);
  if (!item) return {};
  const auto manifest = cache.manifest(key);
  TreeChanges changes = manifest ? find_changes(cache.folder(key), *manifest, since_ns)
                                 : TreeChanges{.damaged = {"its manifest"}};
  if (see_added) see_added(outside_prefix(changes.added));
  if (!changes.damaged.empty()) {
    drop_with_relatives(cache, *item, changes, is_in_use);
    return {std::nullopt, describe_paths("changed", changes.damaged)};
  }
  // A retry has another name, and still gets what the run's earlier jobs prepared.
  if (user && user->name != item->last_user) {
    if (!is_in_use && user->aside != item->aside) put_aside(cache, *item, changes.added);
    item->last_user = user->name;
    item->aside = user->aside;
    cache.save(*item);
  }
  std::erase_if(changes.added, [](const std::string& path) { return !is_in_prefix(path); });
  for (const std::string& path : is_in_use ? Strings() : changes.added) remove_tree(cache.folder(key) / path);
  return {item, changes.added.empty() ? "" : describe_paths("added", changes.added)};
}

void remove_unpacked_conda_packages(const Cache& cache) {
  const Path packages = cache.downloads("conda");
  Strings unpacked;
  walk_tree(packages, [&](const std::string& path, const struct stat& status) {
    const bool is_package = S_ISDIR(status.st_mode) && is_present(packages / path / "info/index.json");
    if (is_package) unpacked.push_back(path);
    return !is_package;
  });
  for (const std::string& path : unpacked) remove_tree(packages / path);
}

}  // namespace sweepd
