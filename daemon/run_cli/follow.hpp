#pragma once

#include <optional>

#include "daemon/api/views.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/protocol/wire.hpp"

namespace sweepd {

struct Following {
  RunName run;
  bool from_the_start = false;  ///< Tell what has happened so far, too.
  bool interrupt_cancels = false;
};

/// From now on SIGINT and SIGTERM are noted for follow_run(), and end nothing by themselves.
void catch_interrupts();

bool was_interrupted();

/// Reports a run's progress on stderr until it ends, across restarts of the daemon: a live line on a
/// terminal, plain lines otherwise. Returns the run's id; nothing if an interrupt left it running.
std::optional<std::int64_t> follow_run(Client& client, const Following& following);

/// "task 3 of 6, 1m10s elapsed, about 1m05s left: torch-2.4 bench". `age` is how old `progress` is.
std::string describe_progress(const Progress& progress, Seconds age = {});

}  // namespace sweepd
