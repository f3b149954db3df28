#pragma once

#include "base/fd.hpp"
#include "base/identity.hpp"

namespace sweepd {

// Both take paths longer than the 108 bytes of a socket address.

/// Empty on failure, with errno set.
Fd connect_to_socket(const Path& path);
/// Replaces a socket that nobody answers on, and nothing else.
Fd listen_on_socket(const Path& path, mode_t mode);
/// False under gVisor, which gives no groups, and in older releases takes every peer for the one who asks.
bool can_tell_peers_apart();

/// Who connected, as the kernel vouches.
Identity peer_of(const Fd& connection);

}  // namespace sweepd
