#pragma once

#include <sys/stat.h>

#include <functional>

#include "base/fd.hpp"

namespace sweepd {

/// Refuses, as bad input, anything but a regular file of at most `limit` bytes. Never blocks on a FIFO.
Fd open_regular_file(const Path& path, Bytes limit);
/// The whole of such a file.
std::string read_file(const Path& path, Bytes limit = kGiB);
std::optional<std::string> read_file_if_present(const Path& path);

void write_file(const Path& path, std::string_view content, mode_t mode = 0666);

enum class Durability { kCached, kOnDisk };
/// Readers see the old content or the new, never a part.
void replace_file(const Path& path, std::string_view content, Durability durability, mode_t mode = 0666);
void sync_path(const Path& path);
/// Puts a folder on disk, with its name and all that is in it. What cannot be opened is passed over.
void sync_tree(const Path& root);

/// A hard link where the file system allows one. `to` must not exist.
void link_or_copy(const Path& from, const Path& to);

/// Like `mkdir -p`; `mode` applies to every folder that it creates.
void make_directories(const Path& path, mode_t mode = 0777);

/// Like `rm -rf`, and read-only folders do not stop it. Follows no links.
void remove_tree(const Path& path);

/// Follows links.
std::optional<struct stat> status_of(const Path& path);
bool is_present(const Path& path);
bool is_folder(const Path& path);
std::int64_t modified_ns(const struct stat& status);
std::int64_t changed_ns(const struct stat& status);
Bytes bytes_on_disk(const struct stat& status);

/// Names in a folder, sorted; none if it cannot be read.
Strings list_folder(const Path& path);

/// The largest of the names in a folder that are numbers of up to 12 digits; 0 if there is none.
std::int64_t last_number_in(const Path& folder);

/// Gets each entry's path below the root, parents first; returns whether to look inside it.
using TreeVisitor = std::function<bool(const std::string& relative, const struct stat& status)>;
/// Follows no links below `root`. Entries that vanish or cannot be read are passed over.
void walk_tree(const Path& root, const TreeVisitor& visit);

/// What an ordinary user may still write; nothing for a read-only or unreachable file system.
std::optional<Bytes> free_space(const Path& path);

/// Absolute and without `.` or `..`; a relative `path` starts at `base`.
Path resolve_path(const Path& base, const Path& path);
/// By their spelling alone. A folder is within itself.
bool is_within(const Path& path, const Path& folder);

enum class LockMode { kShared, kExclusive };
/// flock() on a file that is created if need be; held until the descriptor closes.
Fd lock_file(const Path& path, LockMode mode);
/// Empty if someone else holds it.
Fd try_lock_file(const Path& path, LockMode mode);

/// Locks the file, which it may create, or else gives up in time. Either way it returns it, if it can be
/// opened.
Fd lock_within(const Path& file, Seconds patience);

/// The file of trusted certificates, wherever this distribution keeps it; empty if there is none.
Path hosts_certificates();

}  // namespace sweepd
