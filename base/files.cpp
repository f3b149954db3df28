#include "base/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <sys/syscall.h>
#include <algorithm>
#include <cerrno>
#include <memory>

#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace sweepd {
namespace {

struct FolderCloser {
  void operator()(DIR* folder) const { closedir(folder); }
};
using OpenFolder = std::unique_ptr<DIR, FolderCloser>;

OpenFolder open_folder(int parent, const char* name, int flags) {
  Fd fd(openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags));
  OpenFolder folder(fd ? fdopendir(fd.get()) : nullptr);
  if (folder) fd.release();
  return folder;
}

Strings names_in(const OpenFolder& folder) {
  Strings names;
  if (!folder) return names;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

void walk_folder(const OpenFolder& folder, const std::string& prefix, const TreeVisitor& visit) {
  for (const std::string& name : names_in(folder)) {
    struct stat status {};
    if (fstatat(dirfd(folder.get()), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    const std::string relative = prefix + name;
    if (visit(relative, status) && S_ISDIR(status.st_mode) && relative.size() < PATH_MAX) {
      walk_folder(open_folder(dirfd(folder.get()), name.c_str(), O_NOFOLLOW), relative + '/', visit);
    }
  }
}

void remove_entry(int parent, const char* name, const Path& root) {
  if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) return;
  if (errno != EISDIR) fail_errno("remove", root);
  fchmodat(parent, name, S_IRWXU, 0);
  const OpenFolder folder = open_folder(parent, name, O_NOFOLLOW);
  for (const std::string& child : names_in(folder)) remove_entry(dirfd(folder.get()), child.c_str(), root);
  if (unlinkat(parent, name, AT_REMOVEDIR) != 0 && errno != ENOENT) fail_errno("remove", root);
}

Fd take_lock(const Path& path, LockMode mode, int flags) {
  Fd file = open_file(path, O_RDWR | O_CREAT, 0600);
  while (flock(file.get(), (mode == LockMode::kShared ? LOCK_SH : LOCK_EX) | flags) != 0) {
    if (errno == EWOULDBLOCK) return {};
    if (errno != EINTR) fail_errno("lock", path);
  }
  return file;
}

}  // namespace

Fd open_regular_file(const Path& path, Bytes limit) {
  Fd file = try_open_file(path, O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) reject({path}, "cannot be read: {}", errno_text(errno));
  if (!S_ISREG(status.st_mode)) reject({path}, "is not a regular file");
  if (static_cast<Bytes>(status.st_size) > limit) {
    reject({path}, "is larger than the limit of {}", format_size(limit));
  }
  return file;
}

std::string read_file(const Path& path, Bytes limit) {
  return read_up_to(open_regular_file(path, limit).get(), limit, path);
}

std::optional<std::string> read_file_if_present(const Path& path) {
  try {
    if (is_present(path)) return read_file(path);
  } catch (const Error&) {
    // Files under /proc vanish between any two calls.
  }
  return std::nullopt;
}

void write_file(const Path& path, std::string_view content, mode_t mode) {
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode).get(), content, path);
}

void replace_file(const Path& path, std::string_view content, Durability durability, mode_t mode) {
  const Path draft = formatted("{}.{}.draft", path.string(), syscall(SYS_gettid));
  try {
    write_file(draft, content, mode);
    if (durability == Durability::kOnDisk) sync_path(draft);
    if (rename(draft.c_str(), path.c_str()) != 0) fail_errno("replace", path);
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
  if (durability == Durability::kOnDisk) sync_path(path.parent_path());
}

void sync_path(const Path& path) {
  if (fsync(open_file(path, O_RDONLY | O_NONBLOCK).get()) != 0 && errno != EINVAL) fail_errno("flush", path);
}

void sync_tree(const Path& root) {
  constexpr std::size_t kMostSyncedOneByOne = 200;
  std::vector<Path> paths{root, root.parent_path()};
  walk_tree(root, [&](const std::string& relative, const struct stat& status) {
    if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) paths.push_back(root / relative);
    return paths.size() <= kMostSyncedOneByOne;
  });
  if (paths.size() > kMostSyncedOneByOne) {
    if (syncfs(open_file(root, O_RDONLY).get()) != 0) fail_errno("flush", root);
    return;
  }
  for (const Path& path : paths) {
    const Fd file = try_open_file(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
    if (file && fsync(file.get()) != 0 && errno != EINVAL) fail_errno("flush", path);
  }
}

void link_or_copy(const Path& from, const Path& to) {
  if (link(from.c_str(), to.c_str()) == 0) return;
  const Path draft = to.string() + ".copy";
  std::error_code error;
  std::filesystem::copy_file(from, draft, std::filesystem::copy_options::overwrite_existing, error);
  errno = error.value();
  if (error || rename(draft.c_str(), to.c_str()) != 0) fail_errno("copy", from);
}

void make_directories(const Path& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) == 0 || errno == EEXIST) return;
  if (errno != ENOENT || path.parent_path().empty()) fail_errno("create", path);
  make_directories(path.parent_path(), mode);
  if (mkdir(path.c_str(), mode) != 0 && errno != EEXIST) fail_errno("create", path);
}

void remove_tree(const Path& path) { remove_entry(AT_FDCWD, path.c_str(), path); }

std::optional<struct stat> status_of(const Path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

bool is_present(const Path& path) { return status_of(path).has_value(); }

bool is_folder(const Path& path) {
  const auto status = status_of(path);
  return status && S_ISDIR(status->st_mode);
}

std::int64_t modified_ns(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

std::int64_t changed_ns(const struct stat& status) {
  return status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec;
}

Bytes bytes_on_disk(const struct stat& status) { return static_cast<Bytes>(status.st_blocks) * 512; }

Strings list_folder(const Path& path) {
  Strings names = names_in(open_folder(AT_FDCWD, path.c_str(), 0));
  std::sort(names.begin(), names.end());
  return names;
}

void walk_tree(const Path& root, const TreeVisitor& visit) {
  walk_folder(open_folder(AT_FDCWD, root.c_str(), 0), "", visit);
}

std::optional<Bytes> free_space(const Path& path) {
  struct statvfs status {};
  if (statvfs(path.c_str(), &status) != 0 || (status.f_flag & ST_RDONLY) != 0) return std::nullopt;
  return static_cast<Bytes>(status.f_bavail) * status.f_frsize;
}

Path resolve_path(const Path& base, const Path& path) {
  const Path normal = (base / path).lexically_normal();
  return normal.has_filename() || normal == "/" ? normal : normal.parent_path();
}

bool is_within(const Path& path, const Path& folder) {
  return (path / "").string().starts_with((folder / "").string());
}

Fd lock_file(const Path& path, LockMode mode) { return take_lock(path, mode, 0); }

Fd try_lock_file(const Path& path, LockMode mode) { return take_lock(path, mode, LOCK_NB); }

std::int64_t last_number_in(const Path& folder) {
  std::int64_t last = 0;
  for (const std::string& name : list_folder(folder))
    last = std::max(last, name.size() <= 12 ? parse_integer(name).value_or(0) : 0);
  return last;
}

Fd lock_within(const Path& file, Seconds patience) {
  Fd lock = try_open_file(file, O_RDWR | O_CREAT, 0600);
  for (const Stopwatch waited; lock && flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
                               waited.elapsed() < patience;)
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
  return lock;
}

Path hosts_certificates() {
  for (const char* file :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (is_present(file)) return file;
  }
  return {};
}

}  // namespace sweepd
