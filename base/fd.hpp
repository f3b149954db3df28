#pragma once

#include <sys/types.h>

#include <span>
#include <utility>

#include "base/types.hpp"

namespace sweepd {

/// Owns a descriptor. Every one made here is close-on-exec.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept;
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd();

  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

struct Pipe {
  Fd read;
  Fd write;
};
Pipe make_pipe();

Fd open_file(const Path& path, int flags, mode_t mode = 0666);
/// Empty on failure, with errno set.
Fd try_open_file(const Path& path, int flags, mode_t mode = 0666);

/// A file in memory that holds `content`, positioned at its start.
Fd memory_file(std::string_view content = {});

void set_nonblocking(int fd);
/// False on failure, with errno set.
bool try_write_all(int fd, std::string_view data);
void write_all(int fd, std::string_view data, const std::string& what);
/// Reads until the end of the file or `limit` bytes, whichever is first.
std::string read_up_to(int fd, Bytes limit, const std::string& what);
/// These two leave the file's position alone. A file that is too short is bad input.
void read_exactly(int fd, Bytes offset, std::span<char> into, const std::string& what);
void write_at(int fd, Bytes offset, std::string_view data, const std::string& what);

}  // namespace sweepd
