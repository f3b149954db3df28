#include "daemon/core/systemd.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>

#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {

Fd socket_from_systemd() {
  constexpr int kFirstPassed = 3;
  const Variables variables = own_variables();
  const bool is_passed = parse_integer(value_or(variables, "LISTEN_PID")) == getpid() &&
                         parse_integer(value_or(variables, "LISTEN_FDS")) > 0;
  return is_passed && fcntl(kFirstPassed, F_SETFD, FD_CLOEXEC) == 0 ? Fd(kFirstPassed) : Fd();
}

void notify_systemd(std::string_view state) {
  const std::string path = value_or(own_variables(), "NOTIFY_SOCKET");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  path.copy(address.sun_path, path.size());
  if (path.front() == '@') address.sun_path[0] = '\0';  // The abstract namespace.
  const Fd sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sendto(sender.get(), state.data(), state.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

}  // namespace sweepd
