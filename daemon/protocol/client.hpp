#pragma once

#include <functional>
#include <optional>

#include "base/fd.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/wire.hpp"

namespace sweepd {

class Client;

/// Carries a client's requests to the daemon of another host.
class Relay : public Interface {
 public:
  /// As Client::send().
  virtual Json send(const std::string& command, Json request, bool is_verbatim, const Client& client) = 0;
};

/// One of XDG's folders: the variable's, or else the one in the user's home.
Path users_folder(const char* name, const char* in_home);

/// A connection to the right daemon, which it starts if that is the private one.
class Client {
 public:
  /// `socket` is the value of --socket, or empty.
  explicit Client(const std::string& socket);
  explicit Client(Relay& relay) : relay_(&relay) {}

  /// Throws the daemon's error. If the connection breaks it connects and asks again, so every request
  /// must be safe to repeat.
  template <typename R>
  typename R::Reply call(R request, const Json& more = Json::object()) {
    return call_encoded(std::move(request), more).decoded();
  }

  /// `more` has the fields that features add to the request.
  template <typename R>
  Encoded<typename R::Reply> call_encoded(R request, const Json& more = Json::object()) {
    if constexpr (std::derived_from<R, FromSubmitter>) describe_caller(request);
    if constexpr (std::derived_from<R, WithHostFile>) {
      if (!host_file_.empty() || relay_ != nullptr) request.host_file = host_file_.string();
    }
    Json fields = request;
    fields.update(more);
    return {send(R::kName, std::move(fields))};
  }

  template <typename R>
  Verbatim call_verbatim(const R& request) {
    Json text = send(R::kName, request, true);
    return {std::move(text.get_ref<std::string&>())};
  }

  /// For the far end of a relay: sends another client's request as this user's, with the variables that it
  /// has on top of this process's. Nothing if it was abandoned.
  std::optional<Verbatim> forward(const std::string& command, Json request);

  /// How long a daemon that has answered before may be away.
  Seconds patience{30};
  /// Called about once a second, and after a signal, while an answer is awaited. True abandons the
  /// request, and call_encoded() then gives null.
  std::function<bool(bool is_connected)> on_wait;
  /// Input on this descriptor has it called at once.
  int watched = -1;

 private:
  static void describe_caller(FromSubmitter& request);
  Json send(const std::string& command, Json fields, bool is_verbatim = false);
  bool connect();
  void start_private_daemon() const;
  /// Nothing if the connection broke.
  std::optional<Json> exchange(const std::string& request, bool is_verbatim);

  Relay* relay_ = nullptr;
  Path socket_;
  Path state_dir_;  ///< Set only for the private daemon.
  Path host_file_;
  Fd connection_;
  bool has_connected_ = false;
};

}  // namespace sweepd
