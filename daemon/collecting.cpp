#include "daemon/collecting.hpp"

#include "base/json.hpp"
#include "daemon/workers.hpp"

namespace sweepd {

Async<Collected> collect_results(Daemon& daemon, Identity user, StepId attempt, CollectRequest request) {
  Collected collected;
  bool is_storing = false;
  WorkerCall call{user, Operation::kCollect, request, Seconds(3600)};
  call.on_part = [&](const Json& part) {
    is_storing = true;
    if (!collected.measurements.empty()) daemon.store.measurements.add(attempt, collected.measurements);
    if (part.is_null()) daemon.store.measurements.clear(attempt);
    is_storing = false;
    collected.measurements = unpack_measurements(part);
  };
  // A worker that was killed says nothing about the files, unless that happens every time.
  for (int tries = 0; tries < 3; ++tries) {
    daemon.store.measurements.clear(attempt);
    collected.measurements.clear();
    try {
      const Json answer = co_await call_worker(daemon, call);
      collected.reply = answer.get<CollectReply>();
      break;
    } catch (const std::exception& error) {
      if (is_storing || fault_of(error) == Fault::kUnreachable) throw;  // Our trouble, not the task's.
      collected.reply = {.problem = formatted("cannot read the results: {}", error.what()),
                         .environment_damaged = true};
    }
  }
  co_return collected;
}

}  // namespace sweepd
