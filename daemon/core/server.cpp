#include "daemon/core/server.hpp"

#include <sys/resource.h>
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

Async<bool> Server::answer(LineStream& stream, Identity caller, std::string line) {
  Response found;
  std::string text;
  try {
    const Call call{caller, stream.fd().get(), Request(line)};
    // A private daemon outlives its client by a few seconds, and nobody would think of sending it SIGHUP.
    if (const auto file = call.request.as<WithHostFile>().host_file; file && host_.is_private())
      host_.reload(*file);
    found = co_await commands_.dispatch(call);
    text = found.verbatim ? encode_verbatim(*found.verbatim)
           : found.more   ? encode_result_start(std::move(found.result), found.list)
                          : encode_result(std::move(found.result));
  } catch (const std::exception& error) {
    if (fault_of(error) == Fault::kFailure)
      log_error(formatted("a request of user {} failed: {}", caller.uid, error.what()));
    text = encode_error(fault_of(error), error.what());
    found = {};
  }
  for (;;) {
    const bool is_open = co_await stream.write(std::move(text), kClientPatience);
    if (!is_open || !found.more) co_return is_open;
    co_await let_others_run();
    const Json items = found.more();
    text = encode_more_items(items);
    if (items.empty()) found.more = nullptr;
  }
}

// A client that loses its connection makes another when it next has something to ask.
bool Server::make_room() {
  constexpr rlim_t kKeptForRuns = 256;
  constexpr rlim_t kDescriptorsForEach = 4;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  if (connections_ <= (files.rlim_cur - std::min(kKeptForRuns, files.rlim_cur / 2)) / kDescriptorsForEach)
    return true;
  if (silent_.empty()) return false;
  shutdown(silent_.front(), SHUT_RDWR);
  silent_.pop_front();
  return true;
}

Async<> Server::converse(LineStream& stream) {
  const Identity caller = peer_of(stream.fd());
  const bool is_one_too_many = activity_.add_client(caller.uid) > kMaxClientsPerUser;
  ++connections_;
  const Finally leave([&] {
    activity_.remove_client(caller.uid);
    --connections_;
    silent_.remove(stream.fd().get());
  });
  if (!is_one_too_many && !make_room()) {
    co_await stream.write(
        encode_error(
            Fault::kUnreachable,
            "sweepd has as many clients as its limit of open files allows; try again, or raise that"),
        Seconds(0));
    co_return;
  }
  if (is_one_too_many) {
    co_await stream.write(
        encode_error(Fault::kDenied, formatted("you have reached the limit of {} connections; close some",
                                               kMaxClientsPerUser)),
        Seconds(0));
    co_return;
  }
  for (bool is_open = true; is_open;) {
    silent_.push_back(stream.fd().get());
    const auto line = co_await stream.read_line(kMaxRequestSize, kClientPatience);
    silent_.remove(stream.fd().get());
    if (!line) break;
    is_open = co_await answer(stream, caller, *line);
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
      log_warning("cannot accept a client: " + errno_text(errno));
      co_await sleep_for(Seconds(0.1));
    }
  }
}

}  // namespace sweepd
