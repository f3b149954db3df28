#include "daemon/execute/attempt_rules.hpp"

#include "base/clock.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

std::pair<TaskState, std::string> state_and_reason(const ExitRecord& record,
                                                   const std::string& output_problem) {
  if (record.ending == Ending::kStopped) return {TaskState::kCancelled, "cancelled"};
  if (!record.gpu_fault.empty()) return {TaskState::kLost, "a fault of the host: " + record.gpu_fault};
  if (record.ending == Ending::kTimedOut) return {TaskState::kTimedOut, record.reason};
  const bool succeeded = record.ending == Ending::kSucceeded;
  if (succeeded && output_problem.empty())
    return {record.disturbances.empty() ? TaskState::kSucceeded : TaskState::kDisturbed,
            join_some(record.disturbances, 3)};
  const std::string& reason = succeeded ? output_problem : record.reason;
  // The host's fault, not the job's.
  if (record.disk_full) return {TaskState::kLost, "the disk filled up: " + reason};
  return {succeeded ? TaskState::kBadOutput : TaskState::kFailed, reason};
}

}  // namespace

AttemptResult judge_attempt(const std::optional<ExitRecord>& record, const std::string& output_problem,
                            bool cancelled) {
  if (!record) {
    return {.state = cancelled ? TaskState::kCancelled : TaskState::kLost,
            .reason = "its supervisor was killed, or the host went down",
            .has_output = true,
            .ended_at = unix_time()};
  }
  const auto [state, reason] = state_and_reason(*record, output_problem);
  AttemptResult result{state,
                       reason,
                       record->exit_code,
                       record->signal,
                       std::nullopt,
                       record->max_rss,
                       record->has_output,
                       record->warnings,
                       record->ended_at,
                       record->disturbances,
                       record->wrote_caches};
  if (state != TaskState::kDisturbed) append(result.warnings, record->disturbances);
  if (record->wall_time) result.wall_time = record->wall_time->count();
  if (record->ending != Ending::kSucceeded && !output_problem.empty())
    result.warnings.push_back(output_problem);
  return result;
}

bool should_run_again(const TaskRow& task, const JobSpec& job, const AttemptResult& result, int reruns) {
  if (result.state == TaskState::kSucceeded || result.state == TaskState::kCancelled) return false;
  if (result.state == TaskState::kLost) return task.losses < kMaxRerunsAfterLoss;
  // Also after a failure: a stranger on the GPU may be why the job ran out of memory.
  return result.disturbances.empty() ? task.failures < job.retries : task.disturbed < reruns;
}

}  // namespace sweepd
