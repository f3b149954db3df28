#include "runners/supervisor/ports.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/identity.hpp"

namespace sweepd {
namespace {

Fd tcp_socket(int family) { return Fd(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

template <typename Address>
bool connects(int family, const Address& address) {
  const Fd probe = tcp_socket(family);
  const timeval patience{.tv_sec = 1};
  setsockopt(probe.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

// Below those that Linux hands to outgoing connections, one of which could take it while a model loads.
int find_free_port(std::optional<int> slot) {
  constexpr int kFirst = 20'000;
  constexpr int kCount = 9'000;
  constexpr int kOfSlot = 100;
  const int first = kFirst + slot.value_or(0) * kOfSlot % kCount;
  for (int tries = 0; tries < 200; ++tries) {
    const auto port = static_cast<in_port_t>(first + random_number() % (slot ? kOfSlot : kCount));
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
    if (bind(tcp_socket(AF_INET).get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
        !accepts_connection(port))
      return port;
  }
  fail_errno("find", "a free port");
}

bool is_listened_on(int port) {
  const Fd probe = tcp_socket(AF_INET);
  const int on = 1;
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(static_cast<in_port_t>(port))};
  return bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0;
}

bool accepts_connection(int port) {
  const in_port_t number = htons(static_cast<in_port_t>(port));
  return connects(AF_INET, sockaddr_in{AF_INET, number, {htonl(INADDR_LOOPBACK)}}) ||
         connects(AF_INET6,
                  sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = number, .sin6_addr = in6addr_loopback});
}

}  // namespace sweepd
