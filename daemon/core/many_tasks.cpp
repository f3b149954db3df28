#include "daemon/core/many_tasks.hpp"

namespace sweepd {

Async<> end_most_queued(Store& store, RunId run, TaskState state, std::string reason) {
  const int epoch = store.runs.get(run).epoch;
  for (std::int64_t before = -1;;) {
    const RunRow now = store.runs.get(run);
    if (now.epoch != epoch || now.tasks_total - now.tasks_done <= kTasksAtOnce ||
        std::exchange(before, now.tasks_done) == now.tasks_done)
      break;
    store.tasks.end_some_queued(run, kTasksAtOnce, state, reason);
    co_await let_others_run();
  }
}

Async<> visit_tasks(TaskStore& store, RunId run, std::function<void(const TaskRow&)> visit) {
  for (TaskId after = 0;;) {
    const std::vector<TaskRow> tasks = store.list(run, after, kTasksAtOnce);
    for (const TaskRow& task : tasks) visit(task);
    if (std::ssize(tasks) < kTasksAtOnce) break;
    after = tasks.back().id;
    co_await let_others_run();
  }
}

Async<> add_many_tasks(TaskStore& store, RunId run, const RunSpec& spec,
                       const std::vector<PlannedTask>& tasks) {
  for (auto first = tasks.begin(); first != tasks.end();) {
    const auto last = first + std::min<std::ptrdiff_t>(kTasksAtOnce, tasks.end() - first);
    store.add(run, spec, {std::exchange(first, last), last});
    co_await let_others_run();
  }
}

}  // namespace sweepd
