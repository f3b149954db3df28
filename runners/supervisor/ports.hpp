#pragma once

#include <optional>

namespace sweepd {

/// A TCP port that nothing uses just now.
/// Each slot has a range of its own.
int find_free_port(std::optional<int> slot);

/// Whether something on this host accepts a connection there, by IPv4 or IPv6.
bool accepts_connection(int port);

/// The same by IPv4, without troubling the server.
bool is_listened_on(int port);

}  // namespace sweepd
