#include "runners/local/host_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.hpp"

namespace sweepd {
namespace {

/// FNV-1a; std::hash may change with the library, and an upgraded daemon must know its old claims.
off_t byte_for(const std::string& owner) {
  std::uint64_t hash = 14695981039346656037U;
  for (const char c : owner) hash = (hash ^ static_cast<unsigned char>(c)) * 1099511628211U;
  return static_cast<off_t>(hash >> 3) + 1;
}

/// The folder is open to all users, so the file may be someone's trap: no link is followed, and nothing
/// written.
Fd open_shared_file(const Path& file) {
  constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK;
  if (Fd created = try_open_file(file, kFlags | O_CREAT | O_EXCL, 0644)) {
    fchmod(created.get(), 0644);
    return created;
  }
  return open_file(file, kFlags);
}

/// A length of 0 reaches to the end.
bool is_claimed(const Fd& file, off_t start, off_t length) {
  struct flock range {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = length
  };
  return fcntl(file.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace

HostLock::HostLock(const std::string& owner) : byte_(byte_for(owner)) {}

bool HostLock::try_acquire(const Path& file) {
  if (turn_) return true;
  Fd candidate = open_shared_file(file);
  if (flock(candidate.get(), LOCK_EX | LOCK_NB) != 0) return false;
  if (is_claimed(candidate, 0, byte_) || is_claimed(candidate, byte_ + 1, 0)) return false;
  turn_ = std::move(candidate);
  return true;
}

Fd HostLock::claim() const {
  if (!turn_) return {};
  Fd file = try_open_file(formatted("/proc/self/fd/{}", turn_.get()), O_RDONLY | O_NONBLOCK);
  struct flock range {
    .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = byte_, .l_len = 1
  };
  fcntl(file.get(), F_OFD_SETLK, &range);
  return file;
}

}  // namespace sweepd
