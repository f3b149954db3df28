#pragma once

#include "db/database.hpp"
#include "results/goals/goal_record.hpp"
#include "sweeps/plan/plan.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

/// How an attempt ended.
struct AttemptResult {
  TaskState state = TaskState::kRunning;
  std::string reason;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::optional<double> wall_time;
  Bytes max_rss = 0;
  bool has_output = false;
  Strings warnings;
  double ended_at = 0;
  Strings disturbances;
  bool wrote_caches = false;
  std::optional<double> busy_slots;
  GoalRecord goals;
};

struct StoredCell {
  std::string name;
  std::string matrix;  ///< JSON.
  int shard = 1;
};
StoredCell stored_cell(const Cell& cell);

struct TaskRow {
  TaskId id = 0;
  PlannedTask plan;
  StoredCell cell;
  TaskState state = TaskState::kQueued;
  std::string reason;
  int attempts = 0;
  int failures = 0;
  int losses = 0;
  int disturbed = 0;
  // Of the latest attempt that has ended; 0 if there is none.
  StepId attempt = 0;
  std::int64_t environment = 0;
  AttemptResult result;
  std::string node;
  std::string gpus;
};

struct OpenAttempt {
  TaskRow task;
  std::string environment_key;
  std::optional<LoadSearch> search;  ///< As it stood when this attempt was given its load.
};

class TaskStore {
 public:
  explicit TaskStore(Database& db) : db_(db) {}

  void add(RunId run, const RunSpec& spec, const std::vector<PlannedTask>& tasks);
  /// For planning again. Only before any attempt.
  void remove_queued(RunId run);
  bool any_attempted(RunId run);

  std::vector<TaskRow> list(RunId run, TaskId after = 0, int most = -1);
  std::optional<TaskRow> next(RunId run);
  /// The next queued task of a group that has begun.
  std::optional<TaskRow> next_in_open_group(RunId run, const RunSpec& spec);
  std::int64_t count_in_open_groups(RunId run, const RunSpec& spec);
  std::vector<TaskRow> with_output(RunId run);
  /// Those of all configs and rounds.
  std::vector<TaskRow> of_cell(RunId run, const std::string& job, const std::string& cell);
  /// The task itself or, if it is a search for a capacity, a row with the attempt and the load of each probe.
  std::vector<TaskRow> launches_of(const TaskRow& task);
  std::vector<TaskRow> queued(RunId run, int most = -1);
  /// The tasks, queued or succeeded, of the first round, job and cell that has one queued and none running.
  std::vector<TaskRow> next_side_by_side(RunId run);
  /// The first that is queued of this task's round, job and cell.
  std::optional<TaskRow> next_beside(RunId run, const PlannedTask& task);
  /// The tasks that run together with this one: its round and job, in all the cells that share its service.
  std::vector<TaskRow> group_of(RunId run, const RunSpec& spec, PlannedTask task);
  /// The same for this task's round, job and cell; none unless one is queued and none running.
  std::vector<TaskRow> side_by_side_with(RunId run, const PlannedTask& task);
  /// A row for each attempt that has ended, also those that a later one replaced, in their order.
  std::vector<TaskRow> attempts(RunId run, StepId after, int most);
  /// Configs that have tasks queued, in the order in which they are needed.
  Strings upcoming_configs(RunId run);
  /// Whether another task of its config and round has yet to end.
  bool has_more_in_round(RunId run, const TaskRow& task);
  /// A launch of one of the `races` may fail, as that only counts against its cell.
  std::int64_t count_unsuccessful(RunId run, const Strings& races = {});
  bool any_succeeded(RunId run, const std::string& job);
  /// Of the run's latest attempts.
  std::optional<Seconds> typical_duration(RunId run);
  /// How many attempts each of its latest tasks took as probes of a capacity; 1 for other tasks.
  double typical_probes(RunId run);

  /// Ends the queued tasks, of one config if it is given, without running them. Without a config, one that
  /// was to run again only for its partners' sake keeps its success, unless they have been on other hardware
  /// since.
  void end_queued(RunId run, const std::optional<std::string>& config, TaskState state,
                  const std::string& reason);
  /// The same for at most that many that have never run, so that it is quick.
  void end_some_queued(RunId run, int most, TaskState state, const std::string& reason);
  void set_state(TaskId task, TaskState state, const std::string& reason);
  void requeue_unsuccessful(RunId run);
  /// Queues again those that succeeded and have no measurements left. Returns how many.
  std::int64_t requeue_unmeasured(RunId run);
  /// For a run whose files are gone.
  void forget_outputs(RunId run);

  void begin_attempt(StepId step, TaskId task, std::optional<std::int64_t> environment);
  void aim_attempt(StepId step, const LoadSearch& search);
  OpenAttempt open_attempt(StepId step);
  /// Forgets an attempt whose command never started.
  void withdraw_attempt(StepId step, TaskId task);
  /// Makes the attempt's measurements the task's.
  void finish_attempt(StepId step, TaskId task, const AttemptResult& result, bool run_again);

 private:
  Database& db_;
};

}  // namespace sweepd
