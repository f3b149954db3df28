#pragma once

#include <sys/stat.h>

#include <set>

#include "base/types.hpp"

namespace sweepd {

struct FileStamp {
  std::uint32_t mode = 0;
  /// Not 0 if the file spells out its own item's key, as a script does in its first line.
  std::uint32_t names_its_place = 0;
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t modified_ns = 0;
  std::int64_t changed_ns = 0;  ///< Telling for a folder only: a file's moves with every new link to it.
};
FileStamp stamp_of(const struct stat& status);

/// Every path in a cache item as it was when sealed. A folder sorts before what is in it.
using Manifest = std::map<std::string, FileStamp>;

/// Below an item's folder: the venv or conda prefix. Checkouts lie beside it.
constexpr std::string_view kPrefixFolder = "env";
bool is_in_prefix(std::string_view path);

struct Survey {
  Manifest manifest;
  Bytes shared_bytes = 0;  ///< In files with other links.
  Bytes own_bytes = 0;
};
Survey survey_tree(const Path& root);

std::string encode_manifest(const Manifest& manifest);
std::optional<Manifest> decode_manifest(std::string_view bytes);

struct TreeChanges {
  Strings added;    ///< Only the top of each new subtree.
  Strings damaged;  ///< Edited, replaced or removed.
  /// Edited in place, and so in every tree that links them.
  std::set<std::uint64_t> written_inodes;
};

/// With `since_ns`, a file whose inode changed at or after then is damaged even if its size and
/// modification time were put back. What Python adds to `__pycache__` is no change.
TreeChanges find_changes(const Path& root, const Manifest& manifest, std::optional<std::int64_t> since_ns);

/// Hard-links the manifest's files from one tree into another, keeping any that are there. Files that name
/// their place are copied, with `old_key` replaced by `new_key`; equal lengths keep binaries sound.
void link_tree(const Path& from, const Path& to, const Manifest& manifest, const std::string& old_key,
               const std::string& new_key);

/// Keeps the mode and the modification time, on which cached bytecode depends.
void copy_stamped(const Path& from, const Path& to, const FileStamp& stamp);

}  // namespace sweepd
