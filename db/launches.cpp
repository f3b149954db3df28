#include "db/launches.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/identity/stable_names.hpp"

namespace sweepd {

bool has_concluded(const TaskRow& task) {
  const TaskState state = task.state;
  // A capacity above the range has no figure, and that is no failure.
  return task.result.disturbances.empty() && !task.result.goals.is_search_in(SearchState::kHighestMeets) &&
         (state == TaskState::kSucceeded || state == TaskState::kFailed || state == TaskState::kTimedOut ||
          state == TaskState::kBadOutput || state == TaskState::kEnvFailed);
}

void add_left_out(MeasurementStore& store, const TaskRow& task, ConfigSamples& samples) {
  std::vector<LeftOut> entries = store.left_out(task.attempt);
  if (!task.result.disturbances.empty()) {
    entries = {{.reason = "the host was disturbed"}};
  } else if (task.state != TaskState::kSucceeded && has_concluded(task)) {
    entries.push_back(
        {.reason = formatted("the task's state is {}: {}", name_of(task.state), one_line(task.reason, 200))});
  }
  std::set<Strings> seen;
  for (const LeftOut& one : entries) {
    const Strings key{task.plan.job,
                      task.cell.name,
                      one.benchmark,
                      one.metric,
                      one.variant,
                      one.reason,
                      one.benchmark.empty() ? blurred_file_name(one.file) : ""};
    Omission& omission =
        samples.left_out.try_emplace(key, Omission{one, task.plan.job, task.cell.name, task.cell.matrix})
            .first->second;
    if (seen.insert(key).second) ++omission.launches;
  }
}

}  // namespace sweepd
