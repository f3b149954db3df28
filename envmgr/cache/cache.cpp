#include "envmgr/cache/cache.hpp"

#include <fcntl.h>

#include "base/clock.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kKeyLength = 24;

double modified_at(const Path& path) {
  const auto status = status_of(path);
  return status ? static_cast<double>(modified_ns(*status)) / 1e9 : 0;
}

void touch_path(const Path& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

}  // namespace

SWEEPD_DEFINE_JSON(CacheItem, kind, key, description, bytes, uses, origin, facts, last_user, last_used,
                   warnings, additions, in_place, aside, built_caches);

Cache::Cache(Path root) : root_(std::move(root)) {
  for (const char* name : {"items", "records", "downloads", "memos", "locks", "snapshots", "support", "tmp"})
    make_directories(root_ / name, 0700);
}

// The root is an ingredient because environments hold their own absolute path.
std::string Cache::key_for(const Json& ingredients) const {
  return hash_text(root_.string() + dump_json(ingredients)).substr(0, kKeyLength);
}

Path Cache::downloads(const std::string& name) const {
  Path path = root_ / "downloads" / name;
  make_directories(path);
  touch_path(path);
  return path;
}

Fd Cache::lock(const std::string& name, LockMode mode) const {
  return lock_file(root_ / "locks" / name, mode);
}

Fd Cache::try_lock(const std::string& name, LockMode mode) const {
  return try_lock_file(root_ / "locks" / name, mode);
}

std::optional<CacheItem> Cache::find(const std::string& key) const {
  const auto json = read_json_file(record(key));
  if (!json) return std::nullopt;
  auto item = json->get<CacheItem>();
  item.key = key;
  item.last_used = modified_at(record(key));
  return item;
}

std::optional<Manifest> Cache::manifest(const std::string& key) const {
  return decode_manifest(read_file_if_present(record(key, ".manifest")).value_or(""));
}

std::vector<CacheItem> Cache::sealed_items() const {
  std::vector<CacheItem> items;
  for (const Path name : list_folder(root_ / "records")) {
    if (name.extension() != ".json") continue;
    if (auto item = find(name.stem())) items.push_back(std::move(*item));
  }
  return items;
}

std::vector<CacheItem> Cache::all_items() const {
  std::vector<CacheItem> items = sealed_items();
  for (const std::string& name : list_folder(root_ / "downloads")) {
    const Path path = root_ / "downloads" / name;
    const bool is_mirror = name.starts_with(kMirrorPrefix);
    const Survey survey = survey_tree(path);
    // conda's unpacked files are counted with the bases that link them, and git's objects here.
    items.push_back({.kind = is_mirror ? ItemKind::kMirror : ItemKind::kDownloads,
                     .key = name,
                     .description = name,
                     .bytes = survey.own_bytes + (is_mirror ? survey.shared_bytes : 0),
                     .last_used = modified_at(path)});
  }
  for (const std::string& name : list_folder(snapshots())) {
    const Survey survey = survey_tree(snapshots() / name);
    items.push_back({.kind = ItemKind::kSnapshot,
                     .key = name,
                     .bytes = survey.own_bytes + survey.shared_bytes,
                     .last_used = modified_at(snapshots() / name)});
  }
  return items;
}

std::optional<Path> Cache::find_snapshot(const std::string& commit) const {
  if (commit.size() != 40) return std::nullopt;
  if (is_folder(snapshots() / commit)) return snapshots() / commit;
  const Path shared = snapshots() / "objects";
  return is_present(shared / commit.substr(0, 2) / commit.substr(2)) ? std::optional(shared) : std::nullopt;
}

// File by file, since a run that is queued may need the same snapshot at any moment.
void Cache::keep_snapshot(const std::string& commit, const std::vector<Path>& pack) const {
  const Fd turn = lock("snapshots", LockMode::kExclusive);
  const Path folder = snapshots() / commit / "pack";
  for (const Path& path : {snapshots(), folder.parent_path(), folder}) {
    if (!is_folder(path)) remove_tree(path);
    make_directories(path, 0700);
  }
  Strings stale = list_folder(folder);
  for (const Path& file : pack) {
    sync_path(file);
    std::filesystem::rename(file, folder / file.filename());
    std::erase(stale, file.filename());
  }
  touch_path(folder.parent_path());
  sync_tree(folder.parent_path());
  for (const std::string& name : stale) remove_tree(folder / name);
}

// Not flushed: after a power cut, files that never reached the disk no longer match the manifest.
void Cache::seal(const CacheItem& item, const Manifest& manifest) const {
  replace_file(record(item.key, ".manifest"), encode_manifest(manifest), Durability::kCached);
  save(item);
}

void Cache::save(const CacheItem& item) const {
  replace_file(record(item.key), dump_json(item), Durability::kCached);
}

void Cache::touch(const std::string& key) const { touch_path(record(key)); }

void Cache::unseal(const std::string& key) const {
  remove_tree(record(key));
  remove_tree(record(key, ".manifest"));
}

void Cache::remove(const std::string& key) const {
  unseal(key);
  remove_tree(folder(key));
}

void Cache::remove(const CacheItem& item) const {
  const bool is_snapshot = item.kind == ItemKind::kSnapshot;
  if (!is_snapshot && item.kind != ItemKind::kMirror && item.kind != ItemKind::kDownloads)
    return remove(item.key);
  // Moved away first: half a mirror would look like a whole one.
  const Path doomed = temp_root() / item.key;
  remove_tree(doomed);
  const Path path = (is_snapshot ? snapshots() : root_ / "downloads") / item.key;
  remove_tree(rename(path.c_str(), doomed.c_str()) == 0 ? doomed : path);
}

void Cache::remove_unsealed() const {
  for (const std::string& name : list_folder(temp_root())) remove_tree(temp_root() / name);
  for (const std::string& key : list_folder(root_ / "items")) {
    if (is_present(record(key))) continue;
    if (const Fd unused = try_lock(key, LockMode::kExclusive)) remove(key);
  }
}

std::optional<Json> Cache::recall(const std::string& key) const {
  return read_json_file(root_ / "memos" / key);
}

void Cache::memorise(const std::string& key, const Json& value) const {
  replace_file(root_ / "memos" / key, dump_json(value), Durability::kCached, 0600);
}

}  // namespace sweepd
