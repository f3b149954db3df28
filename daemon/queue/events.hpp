#pragma once

#include "daemon/core/commands.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// In the transaction that first queues a run, whether it was asked for or follows another up.
struct RunQueued {
  RunId run = 0;
  const RunSpec& spec;
};

/// In the transaction that queues a run which a client asked for, and again for each repeat of the request.
struct RunRequested {
  RunId run = 0;
  const Call& call;
};

/// In the transaction that queues a run again.
struct RunRetried {
  RunId run = 0;
};

/// After its final state is committed.
struct RunEnded {
  RunId run = 0;
};

}  // namespace sweepd
