#include "envmgr/cache/handover.hpp"

#include "base/error.hpp"
#include "base/files.hpp"

namespace sweepd {
namespace {

/// A folder must be writable to be moved, and data sets are often made read-only.
void move_entry(const Path& from, const Path& to, std::error_code& error) {
  namespace fs = std::filesystem;
  const fs::file_status status = fs::symlink_status(from);
  if (fs::is_directory(status)) fs::permissions(from, fs::perms::owner_write, fs::perm_options::add, error);
  fs::rename(from, to, error);
  if (fs::is_directory(status) && !error) fs::permissions(to, status.permissions(), error);
}

}  // namespace

void put_aside(const Cache& cache, const CacheItem& item, const Strings& added) {
  const bool is_wanted = is_folder(item.aside);
  for (const std::string& path : added) {
    if (is_in_prefix(path)) continue;
    if (is_wanted) {
      make_directories((item.aside / path).parent_path(), 0700);
      std::error_code ignored;  // What cannot be moved must still not reach another run.
      move_entry(cache.folder(item.key) / path, item.aside / path, ignored);
    }
    remove_tree(cache.folder(item.key) / path);
  }
}

void rescue_files(const Cache& cache, const CacheItem& item) {
  const auto manifest = is_folder(item.aside) ? cache.manifest(item.key) : std::nullopt;
  if (manifest) put_aside(cache, item, find_changes(cache.folder(item.key), *manifest, std::nullopt).added);
}

void bring_back(const Cache& cache, const std::string& key, const Holder& holder) {
  walk_tree(holder.aside, [&](const std::string& path, const struct stat& /*status*/) {
    const Path place = cache.folder(key) / path;
    const auto there = std::filesystem::symlink_status(place);
    std::error_code error;
    if (!std::filesystem::exists(there)) move_entry(holder.aside / path, place, error);
    if (error)
      fail(Fault::kFailure, "cannot bring back {}, which an earlier job made: {}", path, error.message());
    return std::filesystem::is_directory(there);
  });
  remove_tree(holder.aside);
  make_directories(holder.aside, 0700);
}

}  // namespace sweepd
