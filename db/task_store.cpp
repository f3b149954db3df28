#include "db/task_store.hpp"

#include "base/json.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

/// As `o`: those of the round, job and cell of the task `f`.
constexpr const char* kTasksBeside =
    "tasks o INDEXED BY tasks_by_round WHERE (o.run_id, o.round, o.job, o.cell, o.block) = "
    "(f.run_id, f.round, f.job, f.cell, f.block)";

/// The ids of the run ?1's queued tasks whose group has begun. ?2 is partners_run_together(), and ?3 is
/// leading_cells().
constexpr const char* kInOpenGroups = R"sql(
WITH leaders (job, cell, leader) AS MATERIALIZED (SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(?3)),
grouped AS NOT MATERIALIZED (
  SELECT id, state, attempts, block, round, job, ifnull(leader, cell) AS cells, iif(?2, '', config) AS side
  FROM tasks LEFT JOIN leaders USING (job, cell) WHERE run_id = ?1)
SELECT id FROM grouped WHERE state = 'queued'
  AND (block, round, job, cells, side) IN (SELECT block, round, job, cells, side FROM grouped WHERE attempts > 0))sql";

/// A JSON list, with a job, a cell and the first cell of its group for each cell that is not that itself.
std::string leading_cells(const RunSpec& spec) {
  Json leaders = Json::array();
  for (const JobSpec& job : spec.jobs) {
    if (!job.service) continue;
    for (const std::vector<std::size_t>& cells : groups_of_cells(job)) {
      for (std::size_t at = 1; at < cells.size(); ++at)
        leaders.push_back({job.name, cells[at], cells.front()});
    }
  }
  return dump_json(leaders);
}

/// For the task that is being updated, when one of its attempts is over. On Slurm it may have more that are
/// out.
constexpr const char* kQueuedUnlessOut =
    "iif(EXISTS (SELECT 1 FROM attempts WHERE task_id = tasks.id AND state = 'running'), 'running', "
    "'queued')";

GoalRecord read_goal_record(Row& row) {
  const std::string text = row.text();
  return text.empty() ? GoalRecord() : parse_json(text).get<GoalRecord>();
}

std::optional<std::string> stored_goal_record(const GoalRecord& goals) {
  if (goals.values.empty() && !goals.figure && !goals.search && goals.unusable.empty()) return std::nullopt;
  return dump_json(goals);
}

std::string select_tasks(std::string_view rest, std::string_view attempt = "a.id = t.attempt_id") {
  return formatted(
      "SELECT t.id, config, job, cell, round, block, is_fresh, cell_name, matrix, shard, t.state, t.reason, "
      "attempts, "
      "failures, "
      "losses, disturbed, a.id, "
      "environment_id, ifnull(a.state, 'queued'), a.reason, exit_code, signal, wall_time, max_rss, "
      "has_output, "
      "ifnull(warnings, '[]'), ended_at, ifnull(disturbances, '[]'), wrote_caches, busy_slots, goals, host, "
      "gpus "
      "FROM tasks t "
      "LEFT JOIN "
      "attempts a ON {} "
      "LEFT JOIN (SELECT id AS step, host, gpus FROM steps) ON step = a.id "
      "{}",
      attempt, rest);
}

AttemptResult read_attempt_result(Row& row) {
  return {row.named<TaskState>(),
          row.text(),
          row.optional_integer(),
          row.optional_integer(),
          row.optional_real(),
          static_cast<Bytes>(row.integer()),
          row.boolean(),
          parse_json(row.text()).get<Strings>(),
          row.real(),
          parse_json(row.text()).get<Strings>(),
          row.boolean(),
          row.optional_real(),
          read_goal_record(row)};
}

TaskRow read_task(Row& row) {
  return {row.integer(),
          {row.text(), row.text(), static_cast<std::size_t>(row.integer()), row.small_integer(),
           row.small_integer(), std::nullopt, std::nullopt, row.boolean()},
          {row.text(), row.text(), row.small_integer()},
          row.named<TaskState>(),
          row.text(),
          row.small_integer(),
          row.small_integer(),
          row.small_integer(),
          row.small_integer(),
          row.integer(),
          row.integer(),
          read_attempt_result(row),
          row.text(),
          row.text()};
}

}  // namespace

StoredCell stored_cell(const Cell& cell) {
  return {cell_name(cell), dump_json(matrix_json(cell)), cell.shard};
}

void TaskStore::add(RunId run, const RunSpec& spec, const std::vector<PlannedTask>& tasks) {
  db_.transact([&] {
    for (const PlannedTask& task : tasks) {
      const StoredCell cell = stored_cell(spec.job(task.job).cells.at(task.cell));
      db_.execute(
          "INSERT INTO tasks (run_id, config, job, cell, cell_name, matrix, shard, round, block, is_fresh) "
          "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          {run, task.config, task.job, task.cell, cell.name, cell.matrix, cell.shard, task.round, task.block,
           task.is_fresh});
    }
  });
}

void TaskStore::remove_queued(RunId run) {
  db_.execute("DELETE FROM tasks WHERE run_id = ? AND state = 'queued'", {run});
}

bool TaskStore::any_attempted(RunId run) {
  return db_.find_integer("SELECT 1 FROM tasks WHERE run_id = ? AND attempts > 0 LIMIT 1", {run}).has_value();
}

std::vector<TaskRow> TaskStore::list(RunId run, TaskId after, int most) {
  return db_.select(select_tasks("WHERE run_id = ? AND t.id > ? ORDER BY t.id LIMIT ?"), {run, after, most},
                    read_task);
}

std::vector<TaskRow> TaskStore::attempts(RunId run, StepId after, int most) {
  return db_.select(select_tasks("WHERE a.id IN (SELECT id FROM steps WHERE run_id = ? AND id > ? AND kind = "
                                 "'attempt' AND NOT is_open ORDER BY id LIMIT ?) ORDER BY a.id",
                                 "a.task_id = t.id"),
                    {run, after, most}, read_task);
}

std::optional<TaskRow> TaskStore::next(RunId run) {
  return db_.select_one(select_tasks("WHERE t.id = (SELECT min(id) FROM tasks INDEXED BY tasks_in_queue "
                                     "WHERE run_id = ? AND state = 'queued')"),
                        {run}, read_task);
}

std::optional<TaskRow> TaskStore::next_in_open_group(RunId run, const RunSpec& spec) {
  return db_.select_one(select_tasks(formatted("WHERE t.id = (SELECT min(id) FROM ({}))", kInOpenGroups)),
                        {run, partners_run_together(spec), leading_cells(spec)}, read_task);
}

std::int64_t TaskStore::count_in_open_groups(RunId run, const RunSpec& spec) {
  return db_
      .find_integer(formatted("SELECT count(*) FROM ({})", kInOpenGroups),
                    {run, partners_run_together(spec), leading_cells(spec)})
      .value_or(0);
}

std::vector<TaskRow> TaskStore::with_output(RunId run) {
  return db_.select(select_tasks("WHERE run_id = ? AND has_output ORDER BY t.id"), {run}, read_task);
}

std::vector<TaskRow> TaskStore::of_cell(RunId run, const std::string& job, const std::string& cell) {
  return db_.select(select_tasks("WHERE run_id = ? AND job = ? AND cell_name = ? ORDER BY t.id"),
                    {run, job, cell}, read_task);
}

std::vector<TaskRow> TaskStore::launches_of(const TaskRow& task) {
  const std::optional<LoadSearch>& search = task.result.goals.search;
  if (!search) return {task};
  std::vector<TaskRow> launches;
  for (const LoadProbe& probe : search->probes) {
    TaskRow& launch = launches.emplace_back(
        db_.select(select_tasks("WHERE a.id = ?", "a.task_id = t.id"), {probe.attempt}, read_task).at(0));
    launch.plan.load = probe.load;
  }
  if (launches.empty() || launches.back().attempt != task.attempt) launches.push_back(task);
  return launches;
}

std::vector<TaskRow> TaskStore::queued(RunId run, int most) {
  return db_.select(select_tasks("WHERE run_id = ? AND t.state = 'queued' ORDER BY t.id LIMIT ?"),
                    {run, most}, read_task);
}

std::vector<TaskRow> TaskStore::next_side_by_side(RunId run) {
  const auto first = db_.find_integer(
      formatted("SELECT id FROM tasks f INDEXED BY tasks_in_queue WHERE run_id = ? AND state = 'queued' "
                "AND NOT EXISTS (SELECT 1 FROM {} AND o.state = 'running') ORDER BY id LIMIT 1",
                kTasksBeside),
      {run});
  if (!first) return {};
  return side_by_side_with(run,
                           db_.select_one(select_tasks("WHERE t.id = ?"), {first}, read_task).value().plan);
}

std::vector<TaskRow> TaskStore::side_by_side_with(RunId run, const PlannedTask& task) {
  std::vector<TaskRow> tasks =
      db_.select(select_tasks("WHERE t.id IN (SELECT id FROM tasks INDEXED BY tasks_by_round WHERE (run_id, "
                              "round, job, cell, block) = (?, ?, ?, ?, ?)) "
                              "AND t.state IN ('queued', 'running', 'succeeded') ORDER BY t.id"),
                 {run, task.round, task.job, task.cell, task.block}, read_task);
  const auto has = [&](TaskState state) {
    return std::any_of(tasks.begin(), tasks.end(), [&](const TaskRow& one) { return one.state == state; });
  };
  if (has(TaskState::kRunning) || !has(TaskState::kQueued)) tasks.clear();
  return tasks;
}

std::optional<TaskRow> TaskStore::next_beside(RunId run, const PlannedTask& task) {
  return db_.select_one(
      select_tasks("WHERE t.id = (SELECT min(id) FROM tasks INDEXED BY tasks_by_round WHERE (run_id, round, "
                   "job, cell, block, state) = (?, ?, ?, ?, ?, 'queued'))"),
      {run, task.round, task.job, task.cell, task.block}, read_task);
}

std::vector<TaskRow> TaskStore::group_of(RunId run, const RunSpec& spec, PlannedTask task) {
  std::vector<TaskRow> tasks;
  for (const std::size_t cell : cells_in_group(spec.job(task.job), task.cell)) {
    task.cell = cell;
    append(tasks, side_by_side_with(run, task));
  }
  std::sort(tasks.begin(), tasks.end(), [](const TaskRow& a, const TaskRow& b) { return a.id < b.id; });
  return tasks;
}

Strings TaskStore::upcoming_configs(RunId run) {
  return db_.select(
      "SELECT config FROM tasks WHERE run_id = ? AND state = 'queued' GROUP BY config ORDER BY min(id)",
      {run}, [](Row& row) { return row.text(); });
}

bool TaskStore::has_more_in_round(RunId run, const TaskRow& task) {
  return db_
      .find_integer(
          "SELECT 1 FROM tasks WHERE run_id = ? AND state IN ('queued', 'running') AND config = ? AND round "
          "= ? AND block = ? AND id != ? LIMIT 1",
          {run, task.plan.config, task.plan.round, task.plan.block, task.id})
      .has_value();
}

std::int64_t TaskStore::count_unsuccessful(RunId run, const Strings& races) {
  return db_
      .find_integer(
          "SELECT count(*) FROM tasks WHERE run_id = ? AND state != 'succeeded' AND NOT (state IN ('failed', "
          "'timed-out', 'bad-output') AND job IN (SELECT value FROM json_each(?)))",
          {run, dump_json(races)})
      .value_or(0);
}

bool TaskStore::any_succeeded(RunId run, const std::string& job) {
  return db_
      .find_integer("SELECT 1 FROM tasks WHERE run_id = ? AND job = ? AND state = 'succeeded'", {run, job})
      .has_value();
}

std::optional<Seconds> TaskStore::typical_duration(RunId run) {
  return db_.select_one(
      "SELECT avg(took) FROM (SELECT ended_at - started_at AS took FROM steps JOIN attempts USING (id) "
      "WHERE run_id = ? AND wall_time IS NOT NULL ORDER BY id DESC LIMIT 50) HAVING count(*) > 0",
      {run}, [](Row& row) { return Seconds(row.real()); });
}

double TaskStore::typical_probes(RunId run) {
  return db_
      .select_one(
          "SELECT avg(ifnull(json_array_length(goals, '$.search.probes'), 1)) FROM (SELECT goals FROM steps "
          "JOIN "
          "attempts a USING (id) WHERE run_id = ? AND a.state = 'succeeded' AND goals ->> '$.search.state' "
          "IS NOT "
          "'open' ORDER BY id DESC LIMIT 10) HAVING count(*) > 0",
          {run}, [](Row& row) { return row.real(); })
      .value_or(1);
}

void TaskStore::end_queued(RunId run, const std::optional<std::string>& config, TaskState state,
                           const std::string& reason) {
  if (!config)
    db_.execute(
        formatted("UPDATE tasks AS f SET state = 'succeeded' WHERE run_id = ? AND state = 'queued' AND "
                  "(SELECT state = 'succeeded' AND goals ->> '$.search.state' IS NOT 'open' FROM attempts "
                  "WHERE id = f.attempt_id) AND NOT EXISTS (SELECT 1 FROM {} "
                  "AND o.state = 'succeeded' AND (SELECT count(DISTINCT host || gpus) FROM steps WHERE id IN "
                  "(o.attempt_id, f.attempt_id)) > 1)",
                  kTasksBeside),
        {run});
  db_.execute(
      "UPDATE tasks SET state = ?, reason = ? WHERE run_id = ? AND state = 'queued' AND config = ifnull(?, "
      "config)",
      {state, reason, run, config});
}

void TaskStore::end_some_queued(RunId run, int most, TaskState state, const std::string& reason) {
  db_.execute(
      "UPDATE tasks SET state = ?, reason = ? WHERE id IN (SELECT id FROM tasks INDEXED BY tasks_in_queue "
      "WHERE run_id = ? AND state = 'queued' AND attempt_id IS NULL LIMIT ?)",
      {state, reason, run, most});
}

void TaskStore::set_state(TaskId task, TaskState state, const std::string& reason) {
  db_.execute("UPDATE tasks SET state = ?, reason = ? WHERE id = ?", {state, reason, task});
}

void TaskStore::requeue_unsuccessful(RunId run) {
  db_.execute(
      "UPDATE tasks SET state = 'queued', reason = '', failures = 0, losses = 0, disturbed = 0 WHERE run_id "
      "= ? AND state "
      "!= 'succeeded'",
      {run});
}

std::int64_t TaskStore::requeue_unmeasured(RunId run) {
  return std::ssize(
      db_.select("UPDATE tasks SET state = 'queued', failures = 0, losses = 0, disturbed = 0, attempt_id = "
                 "NULL WHERE run_id = ? "
                 "AND state = 'succeeded' AND NOT EXISTS (SELECT 1 FROM measurements m WHERE m.attempt_id = "
                 "tasks.attempt_id) RETURNING id",
                 {run}, [](Row& row) { return row.integer(); }));
}

void TaskStore::forget_outputs(RunId run) {
  db_.execute("UPDATE attempts SET has_output = 0 WHERE id IN (SELECT id FROM steps WHERE run_id = ?)",
              {run});
}

void TaskStore::begin_attempt(StepId step, TaskId task, std::optional<std::int64_t> environment) {
  db_.transact([&] {
    db_.execute("INSERT INTO attempts (id, task_id, environment_id) VALUES (?, ?, ?)",
                {step, task, environment});
    db_.execute("UPDATE tasks SET state = 'running', reason = '', attempts = attempts + 1 WHERE id = ?",
                {task});
  });
}

void TaskStore::aim_attempt(StepId step, const LoadSearch& search) {
  db_.execute("UPDATE attempts SET goals = ? WHERE id = ?", {stored_goal_record({.search = search}), step});
}

OpenAttempt TaskStore::open_attempt(StepId step) {
  OpenAttempt attempt{db_.select_one(select_tasks("WHERE t.id = (SELECT task_id FROM attempts WHERE id = ?)"),
                                     {step}, read_task)
                          .value()};
  db_.for_each(
      "SELECT key, goals FROM attempts a LEFT JOIN environments e ON e.id = environment_id WHERE a.id = ?",
      {step}, [&](Row& row) {
        attempt.environment_key = row.text();
        attempt.search = read_goal_record(row).search;
      });
  return attempt;
}

void TaskStore::withdraw_attempt(StepId step, TaskId task) {
  db_.transact([&] {
    db_.execute("DELETE FROM attempts WHERE id = ?", {step});
    db_.execute(
        formatted("UPDATE tasks SET state = iif(state = 'running', {}, state), attempts = attempts - 1 "
                  "WHERE id = ?",
                  kQueuedUnlessOut),
        {task});
  });
}

void TaskStore::finish_attempt(StepId step, TaskId task, const AttemptResult& result, bool run_again) {
  const bool is_loss = result.state == TaskState::kLost;
  const bool is_disturbed = !is_loss && !result.disturbances.empty();
  db_.transact([&] {
    db_.execute(
        "UPDATE attempts SET state = ?, reason = ?, exit_code = ?, signal = ?, wall_time = ?, max_rss = ?, "
        "has_output = ?, "
        "warnings = ?, ended_at = ?, disturbances = ?, wrote_caches = ?, busy_slots = ?, goals = ? WHERE id "
        "= ?",
        {result.state, result.reason, result.exit_code, result.signal, result.wall_time, result.max_rss,
         result.has_output, dump_json(result.warnings), result.ended_at, dump_json(result.disturbances),
         result.wrote_caches, result.busy_slots, stored_goal_record(result.goals), step});
    db_.execute(
        formatted(
            "UPDATE tasks SET state = iif(?, {}, ?), reason = ?, attempt_id = ?, failures = failures + ?, "
            "losses = losses + ?, disturbed = disturbed + ? WHERE id = ?",
            kQueuedUnlessOut),
        {run_again, result.state, result.reason, step,
         !is_loss && !is_disturbed && result.state != TaskState::kSucceeded, is_loss, is_disturbed, task});
    // Each probe of a search may be tried again as often as a task may.
    if (run_again && result.state == TaskState::kSucceeded)
      db_.execute("UPDATE tasks SET failures = 0, losses = 0, disturbed = 0 WHERE id = ?", {task});
  });
}

}  // namespace sweepd
