#include "daemon/remote/channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr Bytes kPiece = 256 * kKiB;

}  // namespace

bool SshChannel::has_input(Seconds patience) const {
  pollfd waiting{in_, POLLIN, 0};
  return taken_ < received_.size() || poll(&waiting, 1, poll_milliseconds(patience)) > 0;
}

void SshChannel::fill() {
  flush();
  received_.erase(0, std::exchange(taken_, 0));
  pollfd waiting{in_, POLLIN, 0};
  if (longest_silence && poll(&waiting, 1, poll_milliseconds(*longest_silence)) == 0) throw ChannelClosed();
  std::array<char, 64 * kKiB> buffer;
  ssize_t count = 0;
  while ((count = read(in_, buffer.data(), buffer.size())) < 0 && errno == EINTR) continue;
  if (count <= 0) throw ChannelClosed();
  received_.append(buffer.data(), static_cast<std::size_t>(count));
}

std::string SshChannel::read_line() {
  std::size_t end = 0;
  for (std::size_t searched = 0; (end = received_.find('\n', taken_ + searched)) == std::string::npos; fill())
    searched = received_.size() - taken_;
  const std::size_t start = std::exchange(taken_, end + 1);
  return received_.substr(start, end - start);
}

void SshChannel::write(std::string_view data) {
  if (unsent_.append(data).size() >= kPiece) flush();
}

// The laptop's end is a socket, which need not raise SIGPIPE. The agent's may be a pipe, and it ignores that.
void SshChannel::flush() {
  const std::string data = std::exchange(unsent_, {});
  for (std::string_view left = data; !left.empty();) {
    const ssize_t count = in_ == out_ ? ::send(out_, left.data(), left.size(), MSG_NOSIGNAL)
                                      : ::write(out_, left.data(), left.size());
    if (count < 0 && errno != EINTR) throw ChannelClosed();
    left.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
}

void SshChannel::send(int fd, const std::string& what) {
  for (std::string piece; !(piece = read_up_to(fd, kPiece, what)).empty();)
    write(formatted("{}\n", piece.size()) + piece);
  write("0\n");
}

void SshChannel::send(std::string_view text) {
  if (!text.empty()) write(formatted("{}\n", text.size()).append(text));
  write("0\n");
}

void SshChannel::receive(const std::function<void(std::string_view)>& take) {
  for (;;) {
    const std::optional<std::int64_t> size = parse_integer(read_line());
    if (!size || *size < 0) throw ChannelClosed();
    if (*size == 0) return;
    for (auto left = static_cast<std::size_t>(*size); left > 0;) {
      if (taken_ == received_.size()) fill();
      const std::size_t count = std::min(left, received_.size() - taken_);
      take(std::string_view(received_).substr(std::exchange(taken_, taken_ + count), count));
      left -= count;
    }
  }
}

std::string SshChannel::receive_text() {
  std::string text;
  receive([&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace sweepd
