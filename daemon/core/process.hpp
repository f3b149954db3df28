#pragma once

// The daemon as a process: its flags, its signals and systemd.

#include <optional>

#include "base/fd.hpp"
#include "daemon/core/activity.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/server.hpp"

namespace sweepd {

/// Nothing if it only had to print its help or its version.
std::optional<DaemonOptions> parse_daemon_options(int count, char** words);

/// Sets the process's signals, umask and limits. Returns where its signals arrive.
Fd prepare_process();

/// Answers on the socket, and runs the loop until the daemon is told to stop or, if it is private, is idle.
void serve_until_stopped(const Path& socket, Fd signals, Loop& loop, Server& server, Host& host,
                         IdleWatch& activity);

}  // namespace sweepd
