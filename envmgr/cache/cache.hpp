#pragma once

#include "base/files.hpp"
#include "base/names.hpp"
#include "envmgr/cache/manifest.hpp"
#include "envmgr/environment.hpp"

namespace sweepd {

enum class ItemKind { kEnvironment, kBase, kPackage, kMirror, kDownloads, kSnapshot };
constexpr auto names_of(ItemKind /*tag*/) {
  return std::array{"environment", "base", "package", "mirror", "downloads", "snapshot"};
}

struct CacheItem {
  ItemKind kind = ItemKind::kEnvironment;
  std::string key;
  std::string description;
  Bytes bytes = 0;  ///< Not counting the items it uses.
  std::map<std::string, Bytes> uses;
  std::string origin;  ///< The key that its files spell out.
  EnvFacts facts;
  std::string last_user;  ///< The run and config whose files may be in its checkouts.
  double last_used = 0;
  Strings warnings;      ///< For each run that uses it.
  StringMap additions;   ///< As in its lock.
  Path aside;            ///< Where the last user's files wait while another has it. Gone once that run ends.
  StringMap in_place;    ///< The stamps of the files that its build wrote outside it.
  Strings built_caches;  ///< The entries of the user's XDG_CACHE_HOME in which its build wrote.
};
SWEEPD_DECLARE_JSON(CacheItem);

/// One user's environments, and the bases and packages that they link to. Only that user's processes open it.
///
///   items/KEY/            the files, built in place
///   records/KEY.manifest
///   records/KEY.json      written last: an item without it does not exist
///   downloads/NAME/       the installers' own caches, and git mirrors
///   snapshots/COMMIT/     git's objects for one copy of uncommitted work, which cannot be made again
///   snapshots/objects/    the same for all those that were stored with database version 4
///   support/              small files that jobs and builds are pointed to
///   memos/, locks/, tmp/
class Cache {
 public:
  explicit Cache(Path root);

  /// A key for whatever is made from `ingredients`. All keys have one length.
  [[nodiscard]] std::string key_for(const Json& ingredients) const;
  [[nodiscard]] Path folder(const std::string& key) const { return root_ / "items" / key; }
  [[nodiscard]] Path prefix(const std::string& key) const { return folder(key) / kPrefixFolder; }
  /// Creates it if need be, and counts as a use.
  [[nodiscard]] Path downloads(const std::string& name) const;
  [[nodiscard]] Path support() const { return root_ / "support"; }
  [[nodiscard]] Path temp_root() const { return root_ / "tmp"; }

  [[nodiscard]] Fd lock(const std::string& name, LockMode mode) const;
  [[nodiscard]] Fd try_lock(const std::string& name, LockMode mode) const;

  [[nodiscard]] std::optional<CacheItem> find(const std::string& key) const;
  [[nodiscard]] std::optional<Manifest> manifest(const std::string& key) const;
  [[nodiscard]] std::vector<CacheItem> sealed_items() const;
  /// Those, the download caches, the mirrors and the snapshots.
  [[nodiscard]] std::vector<CacheItem> all_items() const;

  /// The folder of git's objects that has this commit, if it is a snapshot. Its name is the item's key.
  [[nodiscard]] std::optional<Path> find_snapshot(const std::string& commit) const;
  /// Moves the files of its pack here, and returns once they are on disk.
  void keep_snapshot(const std::string& commit, const std::vector<Path>& pack) const;

  void seal(const CacheItem& item, const Manifest& manifest) const;
  void save(const CacheItem& item) const;
  void touch(const std::string& key) const;
  /// The item stops existing; its files stay, for anyone who has them open.
  void unseal(const std::string& key) const;
  void remove(const std::string& key) const;
  void remove(const CacheItem& item) const;
  /// Deletes what builds that died have left. Only while nothing is being built.
  void remove_unsealed() const;

  /// Small answers that are dear to get again.
  [[nodiscard]] std::optional<Json> recall(const std::string& key) const;
  void memorise(const std::string& key, const Json& value) const;

 private:
  [[nodiscard]] Path snapshots() const { return root_ / "snapshots"; }
  [[nodiscard]] Path record(const std::string& key, const char* extension = ".json") const {
    return root_ / "records" / (key + extension);
  }

  Path root_;
};

/// Held shared by every builder, and exclusively while items are evicted.
constexpr const char* kWholeCacheLock = "cache";
constexpr std::string_view kMirrorPrefix = "git-";

}  // namespace sweepd
