#include "daemon/outputs/collecting.hpp"

#include "base/error.hpp"
#include "daemon/core/workers.hpp"

namespace sweepd {

Async<Collected> collect_results(MeasurementStore& store, StepId attempt, Worker<CollectRequest> worker) {
  Collected collected;
  bool is_storing = false;
  worker.on_part([&](const Json& part) {
    is_storing = true;
    if (!collected.measurements.empty()) store.add(attempt, collected.measurements);
    if (part.is_null()) store.clear(attempt);
    is_storing = false;
    collected.measurements = unpack_measurements(part);
  });
  store.clear(attempt);
  // A worker that was killed says nothing about the files, unless that happens every time.
  for (int tries = 0; tries < 3; ++tries) {
    try {
      collected.reply = co_await worker.answer();
      break;
    } catch (const std::exception& error) {
      if (is_storing || fault_of(error) == Fault::kUnreachable) throw;  // Our trouble, not the task's.
      store.clear(attempt);
      collected.measurements.clear();
      collected.reply = {.problem = formatted("cannot read the results: {}", error.what()),
                         .environment_damaged = true};
      if (dynamic_cast<const WorkerLost*>(&error) == nullptr) break;
    }
  }
  co_return collected;
}

}  // namespace sweepd
