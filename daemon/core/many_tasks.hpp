#pragma once

#include "daemon/core/loop.hpp"
#include "db/database.hpp"
#include "db/store.hpp"
#include "db/task_store.hpp"
#include "sweeps/plan/plan.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

/// Work on a run's tasks goes in batches of this size, and clients are answered between them.
constexpr int kTasksAtOnce = 2000;

/// Ends queued tasks until at most one batch is left, which can then share a commit with the run's end.
Async<> end_most_queued(Store& store, RunId run, TaskState state, std::string reason);
/// Shows each of a run's tasks, in their order.
Async<> visit_tasks(TaskStore& store, RunId run, std::function<void(const TaskRow&)> visit);
Async<> add_many_tasks(TaskStore& store, RunId run, const RunSpec& spec,
                       const std::vector<PlannedTask>& tasks);

}  // namespace sweepd
