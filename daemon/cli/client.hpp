#pragma once

#include <functional>

#include "base/fd.hpp"
#include "base/json.hpp"

namespace sweepd {

/// A connection to the right daemon, which it starts if that is the private one.
class Client {
 public:
  /// `socket` is the value of --socket, or empty.
  explicit Client(const std::string& socket);

  /// Throws the daemon's error. If the connection breaks it connects and asks again, so every request
  /// must be safe to repeat.
  Json call(const std::string& command, Json fields = Json::object());

  /// Adds what a new run takes from its submitter.
  [[nodiscard]] Json with_submitter(Json fields) const;
  /// Makes a private daemon read its host file again.
  [[nodiscard]] Json with_host_file(Json fields) const;

  /// How long a daemon that has answered before may be away.
  Seconds patience{30};
  /// Called about once a second, and after a signal, while an answer is awaited. True abandons the
  /// request, and call() then returns null.
  std::function<bool(bool is_connected)> on_wait;

 private:
  bool connect();
  void start_private_daemon() const;
  /// Nothing if the connection broke.
  std::optional<Json> exchange(const std::string& request);

  Path socket_;
  Path state_dir_;  ///< Set only for the private daemon.
  Path host_file_;
  Fd connection_;
  bool has_connected_ = false;
};

/// Replaces this process with sweepd-worker, for work that is done on the caller's terminal.
[[noreturn]] void become_worker(const char* operation, const Json& request);

}  // namespace sweepd
