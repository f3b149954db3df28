#pragma once

#include "daemon/daemon.hpp"
#include "daemon/worker/messages.hpp"

namespace sweepd {

struct Collected {
  CollectReply reply;
  /// The last batch, which is committed with the outcome.
  std::vector<Measurement> measurements;
};

/// Has a worker read an attempt's output, and stores all but the last batch. It can be called again.
Async<Collected> collect_results(Daemon& daemon, Identity user, StepId attempt, CollectRequest request);

}  // namespace sweepd
