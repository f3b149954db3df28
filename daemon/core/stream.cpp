#include "daemon/core/stream.hpp"

#include <unistd.h>

#include "base/clock.hpp"

namespace sweepd {

LineStream::LineStream(Fd fd) : fd_(std::move(fd)) { set_nonblocking(fd_.get()); }

Async<std::optional<std::string>> LineStream::read_line(Bytes limit, Seconds timeout) {
  constexpr std::size_t kBlock = 64 * kKiB;
  const Stopwatch clock;
  // A line that is here already still waits its turn, or a fast sender would have the loop to itself.
  if (buffer_.find('\n') != std::string::npos) co_await sleep_for(Seconds(0));
  for (std::size_t searched = 0;;) {
    const std::size_t end = buffer_.find('\n', searched);
    if (end != std::string::npos || buffer_.size() > limit) {
      std::string line = buffer_.substr(0, end);
      buffer_.erase(0, line.size() + 1);
      co_return line;
    }
    searched = buffer_.size();
    const Interest data{.readable = fd_.get(), .timeout = timeout - clock.elapsed()};
    const bool is_ready = co_await wait_for(data);
    if (!is_ready) co_return std::nullopt;
    buffer_.resize(searched + kBlock);
    const ssize_t count = read(fd_.get(), &buffer_[searched], kBlock);
    buffer_.resize(searched + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    has_ended_ = count == 0 || (count < 0 && errno != EAGAIN);
    if (has_ended_) co_return std::nullopt;
  }
}

Async<bool> LineStream::write(std::string data, Seconds timeout) {
  const Stopwatch clock;
  for (std::string_view rest = data; !rest.empty();) {
    const ssize_t count = ::write(fd_.get(), rest.data(), rest.size());
    if (count < 0 && errno != EAGAIN) co_return false;
    rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (count > 0) continue;
    const Interest room{.writable = fd_.get(), .timeout = timeout - clock.elapsed()};
    const bool is_ready = co_await wait_for(room);
    if (!is_ready) co_return false;
  }
  co_return true;
}

}  // namespace sweepd
