#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/analysis/compare_runs.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/report/feature.hpp"
#include "daemon/report/finding.hpp"
#include "daemon/report/messages.hpp"
#include "daemon/report/page.hpp"
#include "daemon/report/report_data.hpp"
#include "db/database.hpp"
#include "db/outbox.hpp"
#include "db/store.hpp"
#include "db/tallies.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {
namespace {

/// So that a series does not appear only with its first event.
template <typename Names>
Tally with_zeros(Tally tally, const Names& names) {
  for (const char* name : names) tally.emplace(name, 0);
  return tally;
}

MetricsView tally_database(const TallyDatabase& request) {
  Store store(request.database, ReadOnly());
  Tally attempts = with_zeros(store.tallies.ended_attempts(), names_of(TaskState()));
  for (const char* never : {"queued", "running", "env-failed"}) attempts.erase(never);
  MetricsView view{with_zeros(store.tallies.runs(), names_of(RunState())),
                   with_zeros(store.tallies.tasks(), names_of(TaskState())), attempts,
                   with_zeros(store.tallies.uploads(), names_of(UploadState())),
                   with_zeros(store.tallies.environments(), std::array{"hit", "miss"})};
  view.open_alerts = store.tallies.open_alerts();
  view.last_runs = store.tallies.last_ends(std::nullopt);
  view.last_successes = store.tallies.last_ends(RunState::kSucceeded);
  return view;
}

bool renew_report(const RenewReport& request) {
  if (!contains(read_file_if_present(request.file).value_or(""), request.submitted_at)) return false;
  replace_file(request.file, request.page, Durability::kOnDisk);
  return true;
}

std::optional<FindingView> read_finding(const ReadFinding& request) {
  const std::optional<ComparisonSummary> comparison = judge_gate({request});
  if (!comparison) return std::nullopt;
  return finding_of(*comparison);
}

}  // namespace

void add_report_operations(Operations& operations) {
  operations.add(tally_database);
  operations.add(renew_report);
  operations.add(read_finding);
  operations.add(+[](const GatherReport& asked) {
    const std::string data = dump_json(gather_report(asked));
    return asked.is_ending ? report_page(data) : data;
  });
}

}  // namespace sweepd
