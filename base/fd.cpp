#include "base/fd.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/error.hpp"

namespace sweepd {

Fd& Fd::operator=(Fd&& other) noexcept {
  const Fd previous(std::exchange(number_, other.release()));
  return *this;
}

Fd::~Fd() {
  if (number_ >= 0) close(number_);
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("create", "a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd try_open_file(const Path& path, int flags, mode_t mode) {
  return Fd(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
}

Fd open_file(const Path& path, int flags, mode_t mode) {
  Fd file = try_open_file(path, flags, mode);
  if (!file) fail_errno("open", path);
  return file;
}

Fd memory_file(std::string_view content) {
  Fd file(memfd_create("sweepd", MFD_CLOEXEC));
  if (!file) fail_errno("create", "a file in memory");
  write_all(file.get(), content, "a file in memory");
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

void set_nonblocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

bool try_write_all(int fd, std::string_view data) {
  while (!data.empty()) {
    const ssize_t written = write(fd, data.data(), data.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return false;
    data.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

void write_all(int fd, std::string_view data, const std::string& what) {
  if (!try_write_all(fd, data)) fail_errno("write", what);
}

std::string read_up_to(int fd, Bytes limit, const std::string& what) {
  std::string content;
  std::array<char, 64 * kKiB> buffer;
  while (content.size() < limit) {
    const ssize_t count = read(fd, buffer.data(), std::min<Bytes>(buffer.size(), limit - content.size()));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_errno("read", what);
    if (count == 0) break;
    content.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return content;
}

void read_exactly(int fd, Bytes offset, std::span<char> into, const std::string& what) {
  for (Bytes done = 0; done < into.size();) {
    const ssize_t count =
        pread(fd, into.data() + done, into.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) fail_errno("read", what);
    if (count == 0) fail(Fault::kInput, "{} is cut off", what);
    if (count > 0) done += static_cast<Bytes>(count);
  }
}

void write_at(int fd, Bytes offset, std::string_view data, const std::string& what) {
  for (Bytes done = 0; done < data.size();) {
    const ssize_t count =
        pwrite(fd, data.data() + done, data.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) fail_errno("write", what);
    if (count > 0) done += static_cast<Bytes>(count);
  }
}

}  // namespace sweepd
