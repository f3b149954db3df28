#pragma once

#include <functional>

#include "daemon/protocol/wire.hpp"

namespace sweepd {

/// The other end has gone.
class ChannelClosed : public Error {
 public:
  ChannelClosed() : Error(Fault::kUnreachable, "the connection was lost") {}
};

/// The two ends of an ssh session write lines, and between them bytes in counted pieces. Every call blocks,
/// and throws ChannelClosed.
class SshChannel {
 public:
  SshChannel(int in, int out) : in_(in), out_(out) {}

  [[nodiscard]] int input() const { return in_; }
  /// Whether read_line() would find something within that time. A signal ends the wait.
  [[nodiscard]] bool has_input(Seconds patience = {}) const;
  /// Without its end.
  std::string read_line();
  void write(std::string_view data);
  void flush();

  /// All that `fd` gives, or `text`, for one receive().
  void send(int fd, const std::string& what);
  void send(std::string_view text);
  void receive(const std::function<void(std::string_view)>& take);
  std::string receive_text();

  /// If given, a longer silence counts as the end.
  std::optional<Seconds> longest_silence;

  template <typename R>
  void ask(const R& request) {
    write(dump_json(Json::array({R::kName, request})) + "\n");
  }
  /// Throws the agent's error.
  template <typename R>
  typename R::Reply reply_to() {
    return decode_reply(parse_json(read_line())).template get<typename R::Reply>();
  }
  template <typename R>
  typename R::Reply call(const R& request) {
    ask(request);
    return reply_to<R>();
  }

 private:
  void fill();

  int in_;
  int out_;
  std::string received_;
  std::size_t taken_ = 0;  ///< Of that.
  std::string unsent_;
};

}  // namespace sweepd
