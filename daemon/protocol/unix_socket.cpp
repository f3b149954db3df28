#include "daemon/protocol/unix_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

#include "base/error.hpp"
#include "base/files.hpp"

namespace sweepd {
namespace {

/// Calls connect() or bind().
Fd socket_at(const Path& path, int (*operation)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string name = path;
  Fd folder;
  if (name.size() >= sizeof address.sun_path) {
    folder = try_open_file(path.parent_path(), O_PATH | O_DIRECTORY);
    if (!folder) return {};
    name = formatted("/proc/self/fd/{}/{}", folder.get(), path.filename().string());
  }
  name.copy(address.sun_path, sizeof address.sun_path - 1);
  Fd endpoint(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (operation(endpoint.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return endpoint;
}

}  // namespace

Fd connect_to_socket(const Path& path) { return socket_at(path, connect); }

Fd listen_on_socket(const Path& path, mode_t mode) {
  make_directories(path.parent_path(), 0755);
  if (const auto existing = status_of(path)) {
    if (!S_ISSOCK(existing->st_mode))
      fail(Fault::kInput, "{} exists and is not a socket; choose another --socket", path.string());
    // A child that a killed daemon was just starting keeps its socket open for a moment longer.
    for (int tries = 0; tries < 100 && connect_to_socket(path); ++tries) usleep(10'000);
    if (connect_to_socket(path))
      fail(Fault::kInput, "another sweepd answers on {}; stop it, or choose another --socket", path.string());
    unlink(path.c_str());
  }
  const mode_t previous = umask(~mode & 0777);
  Fd listener = socket_at(path, bind);
  umask(previous);
  constexpr int kBacklog = 4096;  // SOMAXCONN is only 128 in the portable build's headers.
  if (!listener || listen(listener.get(), kBacklog) != 0) fail_errno("listen on", path);
  return listener;
}

bool can_tell_peers_apart() {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  const Fd one(ends[0]);
  const Fd other(ends[1]);
  socklen_t size = 0;
  return getsockopt(one.get(), SOL_SOCKET, SO_PEERGROUPS, nullptr, &size) == 0 || errno != ENOPROTOOPT;
}

Identity peer_of(const Fd& connection) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0)
    fail_errno("identify", "a client");
  Identity peer{.uid = credentials.uid, .gid = credentials.gid};
  size = 0;
  // Asks how many there are.
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERGROUPS, nullptr, &size) != 0 && errno == ENOPROTOOPT)
    return peer.uid == geteuid() ? own_identity() : peer;
  peer.groups.resize(size / sizeof(gid_t));
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERGROUPS, peer.groups.data(), &size) != 0)
    fail_errno("identify", "a client");
  return peer;
}

}  // namespace sweepd
