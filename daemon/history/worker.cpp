#include "daemon/history/feature.hpp"
#include "daemon/history/history.hpp"
#include "daemon/history/sweep_pages.hpp"
#include "daemon/protocol/operations.hpp"

namespace sweepd {

void add_history_operations(Operations& operations) {
  operations.add_verbatim(history_of_sweep);
  operations.add(read_sweep_cards);
  operations.add(read_sweep_page);
  operations.add(+[](const ReadSweepRuns& request) {
    Store store(request.database, ReadOnly());
    std::vector<PastRun> runs;
    for (const RunRow& run : runs_of_sweep(store, request)) runs.push_back(past_run(store, run));
    return runs;
  });
}

}  // namespace sweepd
