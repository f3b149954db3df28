#include "daemon/queue/run_viewer.hpp"

#include <unistd.h>

#include "base/clock.hpp"
#include "base/json.hpp"
#include "daemon/core/many_tasks.hpp"
#include "daemon/queue/priority.hpp"
#include "results/goals/launch_count.hpp"

namespace sweepd {
namespace {

PlannedView planned_view(const PlannedTask& task, const StoredCell& cell) {
  return {{task.config, task.job, cell.name, parse_json(cell.matrix)}, cell.shard, task.round, task.block};
}

}  // namespace

OutcomeView outcome_of(const StateLayout& layout, const RunRow& run, const TaskRow& task) {
  // A task that is to run again, or was then skipped, does not show its earlier attempt's ending.
  const AttemptResult result = task.result.state == task.state ? task.result : AttemptResult();
  OutcomeView view{planned_view(task.plan, task.cell), task.state,      result.exit_code, result.signal,
                   unless_empty(task.reason),          result.wall_time};
  view.warnings = result.warnings;
  view.node = unless_empty(task.node);
  view.gpus = split(task.gpus, ',');
  view.busy_slots = result.busy_slots;
  if (result.wall_time) view.max_rss = result.max_rss;
  if (task.environment != 0) view.environment = task.environment;
  if (task.result.has_output && !run.files_removed)
    view.output = layout.output(run.submitter.identity.uid, run.id, task.attempt);
  return view;
}

MeasurementView measurement_view(const MeasurementRow& row, const VariedSettings& varied) {
  const Measurement& stored = row.measurement;
  const SeriesKey key{row.job, row.cell.name, stored.benchmark, stored.variant, stored.metric};
  return {planned_view({row.config, row.job, 0, row.round, row.block}, row.cell),
          stored.benchmark,
          varied.name(key, stored.settings),
          stored.metric,
          stored.value,
          stored.unit,
          stored.better,
          knowledge_of(stored.better),
          stored.main,
          row.partial,
          row.disturbed,
          row.cursor.attempt,
          row.node,
          unless_empty(row.gpus)};
}

PlanView plan_view(const Submission& submission) {
  const RunSpec& spec = submission.spec;
  PlanView view{spec.sweep,
                spec.recipe.sweep_dir,
                spec.baseline,
                spec.repeat,
                std::max(spec.repeat, spec.repeat_max),
                spec.order,
                submission.executor.value_or("local"),
                spec.timeout,
                submission.warnings};
  for (const Config& config : spec.configs) {
    Strings packages = config.conda_packages;
    for (const RequirementLine& line : config.requirements) packages.push_back(line.text);
    view.configs.push_back({config.name, unless_empty(config.file), config.backend, packages,
                            unless_empty(config.ref), unless_empty(config.python),
                            settings_of({spec.recipe.sweep_dir}, config)});
  }
  for (const JobSpec& job : spec.jobs) {
    const LaunchCount launches = count_launches(spec, job);
    view.jobs.push_back({job.name, job.run, job.timeout, job.cells.size(),
                         job.service ? Text(job.service->run) : Text(), job.keys_sharing_service(),
                         job.extract, job.reject, job.rules.metrics, job.rules.settings, job.targets,
                         job.capacity, job.best, launches.expected, launches.most});
  }
  auto next_page = [spec, planned = plan_next_batch(spec, {}), next = std::size_t{0}]() mutable {
    std::vector<PlannedView> page;
    for (; next < planned.size() && page.size() < kTasksAtOnce; ++next)
      page.push_back(
          planned_view(planned[next], stored_cell(spec.job(planned[next].job).cells.at(planned[next].cell))));
    return page;
  };
  view.tasks = next_page();
  if (view.tasks.size() == kTasksAtOnce) view.more_tasks = std::move(next_page);
  return view;
}

RunState final_state(const RunRow& run, std::int64_t unsuccessful_tasks) {
  if (run.cancel_requested) return RunState::kCancelled;
  return unsuccessful_tasks == 0 && run.reason.empty() ? RunState::kSucceeded : RunState::kFailed;
}

RunOverview RunViewer::overview(RunId id) const {
  constexpr int kMostWarnings = 1000;
  const RunRow run = store_.runs.get(id);
  const RunSpec spec = store_.runs.spec(id);
  RunOverview view{summary_of(run), spec.recipe.sweep_dir, spec.baseline,
                   store_.runs.warnings(id, kMostWarnings)};
  if (!has_ended(run.state)) view.held = sentence_of(holds_.shown());
  if (!spec.origin.ci.provider.empty()) view.ci = spec.origin.ci;
  view.host = store_.machine.fingerprint(id);
  view.task_states = store_.tallies.tasks_of(id);
  for (const Config& config : spec.configs) {
    view.configs.push_back(config.name);
    view.settings[config.name] = settings_of(spec.recipe, config);
  }
  for (const EnvironmentRow& row : store_.environments.list(id))
    view.environments.push_back({parse_json(row.facts).get<EnvironmentFacts>(), row.id, row.config, row.key,
                                 Seconds(row.setup_time)});
  for (const auto& describer : describers_) describer->describe_run(run, spec, view.sections);
  return view;
}

RunView RunViewer::view(RunId id) const {
  auto next_page = [this, run = store_.runs.get(id), last = TaskId{0}]() mutable {
    std::vector<TaskView> page;
    for (const TaskRow& task : store_.tasks.list(run.id, last, kTasksAtOnce)) {
      page.push_back({outcome_of(host_.layout, run, task), task.attempts, task.disturbed});
      last = task.id;
    }
    return page;
  };
  RunView view{overview(id), next_page()};
  if (view.tasks.size() == kTasksAtOnce) view.more_tasks = std::move(next_page);
  return view;
}

Progress RunViewer::progress(const RunRow& run) const {
  Progress view{summary_of(run)};
  if (const auto hold = has_ended(run.state) ? std::nullopt : holds_.shown()) {
    view.held = sentence_of(*hold);
    view.held_kind = hold->kind;
  }
  if (run.state != RunState::kRunning) return view;
  const StepRow* step = active_.step_of(run.id);
  if (step != nullptr) {
    view.activity = step->title;
    view.step = step->id;
  }
  if (const auto typical = store_.tasks.typical_duration(run.id)) {
    const Seconds spent(step != nullptr && step->kind == StepKind::kAttempt ? unix_time() - step->started_at
                                                                            : 0);
    const double attempts =
        store_.tasks.typical_probes(run.id) * static_cast<double>(run.tasks_total - run.tasks_done);
    view.time_left = *typical * attempts - std::min(spent, *typical);
  }
  for (const auto& describer : describers_) describer->describe_progress(view);
  return view;
}

PauseView RunViewer::pause() const { return {store_.runs.pause().has_value(), sentence_of(holds_.shown())}; }

QueueView RunViewer::queue(int most) const {
  QueueView view{pause(), SWEEPD_VERSION, getpid(), host_.layout.root};
  const std::vector<RunRow> runs = store_.runs.queue(most);
  for (const RunRow& run : runs) view.queue.push_back(progress(run));
  if (!view.held) estimate_starts(store_, host_.settings().hooks, runs, view.queue);
  for (const auto& describer : describers_) describer->describe_queue(view.sections);
  return view;
}

RunState RunViewer::state_at_end(RunId id) const {
  const RunRow run = store_.runs.get(id);
  // Tasks that fail are what a search is there to meet.
  const auto found = findings(run);
  if (found && found->is_final) return final_state(run, 0);
  return final_state(run, store_.tasks.count_unsuccessful(id, store_.runs.spec(id).races()));
}

}  // namespace sweepd
