#pragma once

#include "base/identity.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/workers.hpp"
#include "db/database.hpp"
#include "db/measurement_store.hpp"
#include "results/measurement.hpp"

namespace sweepd {

struct Collected {
  CollectReply reply;
  /// The last batch, which is committed with the outcome.
  std::vector<Measurement> measurements;
};

/// Has a worker read an attempt's output, and stores all but the last batch. It can be called again.
Async<Collected> collect_results(MeasurementStore& store, StepId attempt, Worker<CollectRequest> worker);

}  // namespace sweepd
