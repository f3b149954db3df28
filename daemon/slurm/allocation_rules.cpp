#include "daemon/slurm/allocation_rules.hpp"

#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/goals/load_search.hpp"

namespace sweepd {

Fate fate_of(const AllocationRow& row, const BatchTraces& traces, bool has_slurms_answer,
             std::size_t collected) {
  if (!has_slurms_answer || traces.is_being_submitted || (traces.job && !traces.job->has_ended()))
    return Fate::kOut;
  if (!traces.job) return row.job_id == 0 && !traces.status ? Fate::kNeverSubmitted : Fate::kOver;
  const bool has_all = traces.status && traces.status->is_done && collected >= traces.status->finished;
  return traces.job->state == "COMPLETED" && !has_all ? Fate::kAwaitingFiles : Fate::kOver;
}

AllocationRow updated_allocation(AllocationRow row, const BatchTraces& traces) {
  if (const auto& job = traces.job) {
    row.job_id = job->id;
    row.state = one_line(job->state, 40);
    row.reason = one_line(job->reason);
    if (!job->node.empty()) row.node = one_line(job->node, 100);
  }
  if (const auto& status = traces.status) {
    if (row.state.empty() || row.state == "PENDING") row.state = "RUNNING";
    row.node = one_line(status->node, 100);
    row.reason = one_line(status->obstacle);
    row.facts = status->fingerprint;
  }
  return row;
}

std::string describe_loss(const AllocationRow& row, const BatchTraces& traces) {
  std::string reason = formatted("Slurm job {}{} {}", row.job_id, row.node.empty() ? "" : " on " + row.node,
                                 traces.job ? "ended as " + row.state : "is gone");
  if (!row.reason.empty()) return reason + ", " + row.reason;
  if (row.state == "TIMEOUT") return reason + "; slurm.time_limit must allow all configs of a round";
  if (!traces.last_output.empty()) reason += ": " + one_line(traces.last_output);
  if (!traces.status && row.state == "FAILED")
    reason += "; the node needs sweepd and the shared folder, at the submit host's paths";
  return reason;
}

bool shows_broken_node(const AllocationRow& row, const BatchTraces& traces) {
  return !row.node.empty() &&
         (traces.status ? traces.status->is_done && row.state == "COMPLETED" && traces.status->is_host_fault
                        : row.state == "FAILED");
}

std::vector<TaskRow> with_all_probes(const RunSpec& spec, const std::vector<TaskRow>& tasks) {
  std::vector<TaskRow> attempts;
  for (const TaskRow& task : tasks) {
    const std::optional<CapacitySpec>& range = spec.job(task.plan.job).capacity;
    attempts.insert(attempts.end(), range ? count_probes(*range).most : 1, task);
  }
  return attempts;
}

StringMap merged_fingerprint(const std::vector<StringMap>& nodes) {
  std::map<std::string, std::set<std::string>> values;
  for (const StringMap& facts : nodes) {
    for (const auto& [name, value] : facts) values[name].insert(value);
  }
  StringMap merged;
  for (const auto& [name, all] : values) merged[name] = join_some({all.begin(), all.end()}, 8);
  return merged;
}

}  // namespace sweepd
