#include "daemon/server.hpp"

#include <sys/socket.h>

#include "daemon/commands/commands.hpp"
#include "daemon/stream.hpp"
#include "daemon/unix_socket.hpp"

namespace sweepd {
namespace {

constexpr Seconds kClientPatience{60};
constexpr int kMaxClientsPerUser = 1000;

Async<std::string> answer(Daemon& daemon, Caller caller, std::string line) {
  try {
    const Call call{daemon, caller, Request(line)};
    Json result = co_await dispatch(call);
    co_return encode_result(std::move(result));
  } catch (const std::exception& error) {
    if (fault_of(error) == Fault::kFailure)
      log_error(formatted("a request of user {} failed: {}", caller.identity.uid, error.what()));
    co_return encode_error(fault_of(error), error.what());
  }
}

Async<> converse(Daemon& daemon, LineStream& stream) {
  const Caller caller{peer_of(stream.fd()), stream.fd().get()};
  const uid_t uid = caller.identity.uid;
  const bool is_one_too_many = ++daemon.clients[uid] > kMaxClientsPerUser;
  const Finally leave([&] {
    if (--daemon.clients[uid] == 0) daemon.clients.erase(uid);
    daemon.note_busyness();
  });
  daemon.note_busyness();
  if (is_one_too_many) {
    co_await stream.write(
        encode_error(Fault::kDenied, formatted("you have reached the limit of {} connections; close some",
                                               kMaxClientsPerUser)),
        Seconds(0));
    co_return;
  }
  for (bool is_open = true; is_open;) {
    const auto line = co_await stream.read_line(kMaxRequestSize, kClientPatience);
    if (!line) break;
    std::string reply = co_await answer(daemon, caller, *line);
    is_open = co_await stream.write(std::move(reply), kClientPatience);
    // After a line that was cut short, there is no telling where the next begins.
    if (line->size() > kMaxRequestSize) break;
  }
}

Async<> attend(Daemon& daemon, Fd connection) {
  try {
    LineStream stream(std::move(connection));
    co_await converse(daemon, stream);
  } catch (const std::exception& error) {
    log_error(formatted("dropped a client: {}", error.what()));
  }
}

}  // namespace

Async<> serve(Daemon& daemon, Loop& loop, Fd listener) {
  set_nonblocking(listener.get());
  const Interest newcomer{.readable = listener.get()};
  for (;;) {
    co_await wait_for(newcomer);
    Fd connection(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (connection) {
      loop.start(attend(daemon, std::move(connection)));
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
      fail_errno("accept", "a client");
    }
  }
}

}  // namespace sweepd
