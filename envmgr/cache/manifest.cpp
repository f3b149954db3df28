#include "envmgr/cache/manifest.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <sys/sendfile.h>
#include <cstring>
#include <future>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr std::string_view kManifestEnd = "end of manifest 1";

bool is_bytecode_cache(std::string_view path) { return contains(path, "/__pycache__"); }

/// git rewrites its own files when merely asked for the status.
bool is_watched(std::string_view path) {
  return !path.ends_with("/.git") && (is_in_prefix(path) || !is_bytecode_cache(path));
}

void set_modified(const Path& path, const FileStamp& stamp) {
  const timespec time{stamp.modified_ns / 1'000'000'000, stamp.modified_ns % 1'000'000'000};
  const std::array times{time, time};
  if (chmod(path.c_str(), stamp.mode & 07777) != 0 ||
      utimensat(AT_FDCWD, path.c_str(), times.data(), 0) != 0) {
    fail_errno("stamp", path);
  }
}

bool is_intact(const FileStamp& was, const struct stat& status, std::optional<std::int64_t> since_ns) {
  const FileStamp now = stamp_of(status);
  if (was.mode != now.mode) return false;
  return S_ISDIR(now.mode) ||
         (was.inode == now.inode && was.size == now.size && was.modified_ns == now.modified_ns &&
          (!since_ns || changed_ns(status) < *since_ns));
}

struct ChangeFinder {
  const Path& root;
  const Manifest& manifest;
  std::optional<std::int64_t> since_ns;

  void find_added(const std::string& folder, TreeChanges& changes) const {
    for (const std::string& name : list_folder(root / folder)) {
      const std::string path = folder + name;
      if (!manifest.contains(path) && is_watched(path) && !is_bytecode_cache(path))
        changes.added.push_back(path);
    }
  }

  [[nodiscard]] TreeChanges among(Manifest::const_iterator first, Manifest::const_iterator last) const {
    TreeChanges changes;
    std::string_view parent_path;
    Fd parent = try_open_file(root, O_PATH | O_DIRECTORY);
    for (; first != last; ++first) {
      const auto& [path, was] = *first;
      const std::size_t name = path.rfind('/') + 1;
      if (std::string_view(path).substr(0, name) != parent_path) {
        parent_path = std::string_view(path).substr(0, name);
        parent = try_open_file(root.native() + "/" + path.substr(0, name), O_PATH | O_DIRECTORY);
      }
      struct stat status {};
      const bool is_there = fstatat(parent.get(), path.c_str() + name, &status, AT_SYMLINK_NOFOLLOW) == 0;
      const bool same_inode = is_there && was.inode == status.st_ino;
      if (is_there && is_intact(was, status, since_ns)) {
        // Nothing comes into a folder without stamping it, so the others need no listing.
        if (S_ISDIR(was.mode) && was.changed_ns != changed_ns(status)) find_added(path + "/", changes);
      } else if (!is_there || same_inode || !is_bytecode_cache(path)) {
        changes.damaged.push_back(path);
        if (same_inode && S_ISREG(status.st_mode)) changes.written_inodes.insert(status.st_ino);
      }
    }
    return changes;
  }
};

}  // namespace

FileStamp stamp_of(const struct stat& status) {
  return {.mode = status.st_mode,
          .inode = status.st_ino,
          .size = status.st_size,
          .modified_ns = modified_ns(status),
          .changed_ns = changed_ns(status)};
}

bool is_in_prefix(std::string_view path) { return path.substr(0, path.find('/')) == kPrefixFolder; }

Survey survey_tree(const Path& root) {
  Survey survey;
  std::string unwatched;
  walk_tree(root, [&](const std::string& path, const struct stat& status) {
    if (S_ISREG(status.st_mode) && status.st_nlink > 1) {
      survey.shared_bytes += bytes_on_disk(status);
    } else {
      survey.own_bytes += bytes_on_disk(status);
    }
    if (!unwatched.empty() && path.starts_with(unwatched)) return true;
    if (is_watched(path)) {
      survey.manifest.emplace(path, stamp_of(status));
    } else {
      unwatched = path + "/";
    }
    return true;
  });
  return survey;
}

std::string encode_manifest(const Manifest& manifest) {
  // Each path is a byte for how much it shares with the one before, and then the rest.
  std::string bytes;
  std::string_view previous;
  for (const auto& [path, stamp] : manifest) {
    const auto shared = std::min<std::ptrdiff_t>(
        std::mismatch(path.begin(), path.end(), previous.begin(), previous.end()).first - path.begin(),
        UCHAR_MAX);
    bytes.append(1, static_cast<char>(shared)).append(path.begin() + shared, path.end()).append(1, '\0');
    bytes.append(reinterpret_cast<const char*>(&stamp), sizeof stamp);
    previous = path;
  }
  return bytes.append(kManifestEnd);
}

std::optional<Manifest> decode_manifest(std::string_view bytes) {
  Manifest manifest;
  for (std::string path; bytes != kManifestEnd;) {
    const std::size_t end = bytes.find('\0', 1);
    if (end == std::string_view::npos || bytes.size() - end <= sizeof(FileStamp)) return std::nullopt;
    FileStamp stamp;
    std::memcpy(&stamp, bytes.data() + end + 1, sizeof stamp);
    path.resize(static_cast<unsigned char>(bytes.front()));
    manifest.emplace_hint(manifest.end(), path.append(bytes.substr(1, end - 1)), stamp);
    bytes.remove_prefix(end + 1 + sizeof stamp);
  }
  return manifest;
}

TreeChanges find_changes(const Path& root, const Manifest& manifest, std::optional<std::int64_t> since_ns) {
  // This runs after every task, over tens of thousands of files for PyTorch.
  constexpr std::size_t kEntriesPerThread = 1000;
  const std::size_t threads = std::clamp<std::size_t>(
      manifest.size() / kEntriesPerThread, 1, std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
  const auto share = static_cast<std::ptrdiff_t>(manifest.size() / threads);
  const ChangeFinder finder{root, manifest, since_ns};
  std::vector<std::future<TreeChanges>> others;
  auto first = manifest.begin();
  while (others.size() + 1 < threads) {
    const auto start = std::exchange(first, std::next(first, share));
    others.push_back(
        std::async(std::launch::async, [&finder, start, end = first] { return finder.among(start, end); }));
  }
  TreeChanges changes = finder.among(first, manifest.end());
  finder.find_added("", changes);
  for (auto& other : others) {
    TreeChanges more = other.get();
    append(changes.added, more.added);
    append(changes.damaged, more.damaged);
    changes.written_inodes.merge(more.written_inodes);
  }
  return changes;
}

static void copy_range(const Fd& source, const Fd& target, off_t start, off_t end, const Path& name) {
  for (const Fd* file : {&source, &target}) lseek(file->get(), start, SEEK_SET);
  while (start < end) {
    const auto left = static_cast<Bytes>(end - start);
    // Shares blocks where the file system can.
    ssize_t copied = copy_file_range(source.get(), nullptr, target.get(), nullptr, left, 0);
    if (copied < 0) copied = sendfile(target.get(), source.get(), nullptr, left);
    if (copied < 0) fail_errno("write", name);
    start = copied == 0 ? end : start + copied;
  }
}

void copy_stamped(const Path& from, const Path& to, const FileStamp& stamp) {
  {
    const Fd source = open_file(from, O_RDONLY);
    const Fd target = open_file(to, O_WRONLY | O_CREAT | O_EXCL, 0600);
    const off_t size = lseek(source.get(), 0, SEEK_END);
    // Only the parts that hold data, so that a sparse file stays sparse.
    for (off_t start = 0, end = 0; (start = lseek(source.get(), end, SEEK_DATA)) >= 0;)
      copy_range(source, target, start, end = lseek(source.get(), start, SEEK_HOLE), to);
    const int cause = errno;
    // gVisor's file systems cannot say which those are.
    if (cause == EINVAL) copy_range(source, target, 0, size, to);
    if ((cause != ENXIO && cause != EINVAL) || ftruncate(target.get(), size) != 0) fail_errno("copy", from);
  }
  set_modified(to, stamp);
}

void link_tree(const Path& from, const Path& to, const Manifest& manifest, const std::string& old_key,
               const std::string& new_key) {
  make_directories(to);
  const Fd source = open_file(from, O_RDONLY | O_DIRECTORY);
  const Fd target = open_file(to, O_RDONLY | O_DIRECTORY);
  for (const auto& [path, stamp] : manifest) {
    int result = 0;
    if (S_ISDIR(stamp.mode)) {
      result = mkdirat(target.get(), path.c_str(), (stamp.mode & 07777) | S_IRWXU);
    } else if (S_ISLNK(stamp.mode)) {
      const std::string destination =
          replace_all(std::filesystem::read_symlink(from / path).string(), old_key, new_key);
      result = symlinkat(destination.c_str(), target.get(), path.c_str());
    } else if (stamp.names_its_place == 0) {
      result = linkat(source.get(), path.c_str(), target.get(), path.c_str(), 0);
    } else if (!is_present(to / path)) {
      write_file(to / path, replace_all(read_file(from / path, 16 * kGiB), old_key, new_key));
      set_modified(to / path, stamp);
    }
    if (result == 0 || errno == EEXIST) continue;
    // Too many links, or a file system without them.
    if (!S_ISREG(stamp.mode) || (errno != EMLINK && errno != EPERM && errno != EXDEV))
      fail_errno("create", to / path);
    copy_stamped(from / path, to / path, stamp);
  }
}

}  // namespace sweepd
