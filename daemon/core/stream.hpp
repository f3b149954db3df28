#pragma once

#include <optional>

#include "base/fd.hpp"
#include "daemon/core/loop.hpp"

namespace sweepd {

/// Lines to and from a socket or a pipe whose other end is not trusted to keep up, or to keep within bounds.
class LineStream {
 public:
  explicit LineStream(Fd fd);

  /// Nothing at the end of the stream, or if a whole line takes longer than `timeout`.
  /// A line past `limit` comes back unfinished, and longer than the limit.
  Async<std::optional<std::string>> read_line(Bytes limit, Seconds timeout);
  /// False if the other end has gone, or takes longer than `timeout`.
  Async<bool> write(std::string data, Seconds timeout);

  /// Whether read_line() has met the end.
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] const Fd& fd() const { return fd_; }

 private:
  Fd fd_;
  std::string buffer_;
  bool has_ended_ = false;
};

}  // namespace sweepd
