#include "base/json.hpp"
#include "daemon/worker/analysis.hpp"

namespace sweepd {
namespace {

/// So that a series does not appear only with its first event.
template <typename Names>
Tally with_zeros(Tally tally, const Names& names) {
  for (const char* name : names) tally.emplace(name, 0);
  return tally;
}

}  // namespace

Json tally_database(const AnalysisRequest& request) {
  Store store(request.database, ReadOnly());
  Tally attempts = with_zeros(store.tallies.ended_attempts(), names_of(TaskState()));
  for (const char* never : {"queued", "running", "env-failed"}) attempts.erase(never);
  return {{"runs", with_zeros(store.tallies.runs(), names_of(RunState()))},
          {"tasks", with_zeros(store.tallies.tasks(), names_of(TaskState()))},
          {"attempts", attempts},
          {"uploads", with_zeros(store.tallies.uploads(), names_of(UploadState()))},
          {"environments", with_zeros(store.tallies.environments(), std::array{"hit", "miss"})}};
}

}  // namespace sweepd
