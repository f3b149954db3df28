#include "daemon/core/server.hpp"

#include <sys/socket.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "daemon/core/log.hpp"
#include "daemon/protocol/unix_socket.hpp"

namespace sweepd {
namespace {

constexpr Seconds kClientPatience{60};
constexpr int kMaxClientsPerUser = 1000;

}  // namespace

Async<std::string> Server::answer(Identity caller, int connection, std::string line) {
  try {
    const Call call{caller, connection, Request(line)};
    // A private daemon outlives its client by a few seconds, and nobody would think of sending it SIGHUP.
    if (const auto file = call.request.as<WithHostFile>().host_file; file && host_.is_private())
      host_.reload(*file);
    Json result = co_await commands_.dispatch(call);
    co_return encode_result(std::move(result));
  } catch (const std::exception& error) {
    if (fault_of(error) == Fault::kFailure)
      log_error(formatted("a request of user {} failed: {}", caller.uid, error.what()));
    co_return encode_error(fault_of(error), error.what());
  }
}

Async<> Server::converse(LineStream& stream) {
  const Identity caller = peer_of(stream.fd());
  const bool is_one_too_many = activity_.add_client(caller.uid) > kMaxClientsPerUser;
  const Finally leave([&] { activity_.remove_client(caller.uid); });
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
    std::string reply = co_await answer(caller, stream.fd().get(), *line);
    is_open = co_await stream.write(std::move(reply), kClientPatience);
    // After a line that was cut short, there is no telling where the next begins.
    if (line->size() > kMaxRequestSize) break;
  }
}

Async<> Server::attend(Fd connection) {
  try {
    LineStream stream(std::move(connection));
    co_await converse(stream);
  } catch (const std::exception& error) {
    log_error(formatted("dropped a client: {}", error.what()));
  }
}

Async<> Server::serve(Loop& loop, Fd listener) {
  set_nonblocking(listener.get());
  const Interest newcomer{.readable = listener.get()};
  for (;;) {
    co_await wait_for(newcomer);
    Fd connection(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (connection) {
      loop.start(attend(std::move(connection)));
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
      fail_errno("accept", "a client");
    }
  }
}

}  // namespace sweepd
