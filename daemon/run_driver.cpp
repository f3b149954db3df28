#include "daemon/run_driver.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/analysing.hpp"
#include "daemon/attempts.hpp"
#include "daemon/bisecting.hpp"
#include "daemon/courier.hpp"
#include "daemon/gate.hpp"
#include "daemon/hooks.hpp"
#include "daemon/machine.hpp"
#include "daemon/reporting.hpp"
#include "daemon/slurm/allocations.hpp"
#include "daemon/slurm/slurm_driver.hpp"
#include "daemon/steps.hpp"
#include "daemon/workers.hpp"

namespace sweepd {
namespace {

bool has_queued_tasks(const RunContext& context) {
  return context.store.tasks.next(context.run.id).has_value();
}

Async<> adopt_open_steps(const RunContext& context, RunEnvironments& environments) {
  for (const StepRow& step : context.store.steps.open_steps(context.run.id)) {
    if (step.kind == StepKind::kAttempt && !context.spec.slurm) co_await finish_attempt(context, step);
    if (step.kind == StepKind::kEnvironment) co_await environments.adopt(step);
  }
}

/// The spec, less the configs that have nothing left to run.
RunSpec remaining_spec(const RunContext& context) {
  const Strings remaining = context.store.tasks.upcoming_configs(context.run.id);
  RunSpec spec = context.spec;
  std::erase_if(spec.configs, [&](const Config& config) { return !is_listed(remaining, config.name); });
  if (!remaining.empty() && !is_listed(remaining, spec.baseline)) spec.baseline = spec.configs.front().name;
  return spec;
}

/// Rounds that visit more environments than the cache holds would rebuild each one every time.
Async<> fit_plan_to_cache(const RunContext& context, RunEnvironments& environments) {
  Store& store = context.store;
  if (!revisits_configs(context.spec) || store.tasks.any_attempted(context.run.id) ||
      !has_queued_tasks(context))
    co_return;
  const RunSpec before = remaining_spec(context);
  Strings order{before.baseline};
  for (const Config& config : before.configs) {
    if (config.name != before.baseline) order.push_back(config.name);
  }
  const std::optional<std::size_t> fit = co_await environments.build_ahead(order);
  if (!fit || !has_queued_tasks(context)) co_return;
  const RunSpec spec = remaining_spec(context);
  store.transact([&] {
    store.tasks.remove_queued(context.run.id);
    store.tasks.add(context.run.id, spec, plan_next_batch(spec, {.environments_that_fit = fit}));
    context.warn(
        formatted("limits.env_cache holds {} at once, so the configs run in blocks, each with the baseline",
                  count_of(*fit, "environment")));
  });
}

Async<bool> has_more_to_run(RunContext& context) {
  if (!context.store.allocations.open(context.run.id).empty()) co_return true;
  if (context.must_stop()) co_return false;
  if (has_queued_tasks(context)) co_return true;
  if (context.spec.bisect) co_return co_await plan_next_probes(context);
  co_return co_await plan_more_rounds(context);
}

Async<> run_tasks(RunContext& context, RunEnvironments& environments) {
  Allocations allocations(context);
  for (;;) {
    const bool has_more = co_await has_more_to_run(context);
    if (!has_more) break;
    if (context.spec.slurm) {
      co_await run_queued_on_slurm(context, environments, allocations);
      continue;
    }
    const TaskRow task = context.store.tasks.next(context.run.id).value();
    const ReadyEnvironment* ready = environments.find(task.plan.config);
    if (ready == nullptr) {
      co_await environments.provide(task.plan.config);
      continue;
    }
    const Strings keep{ready->environment.key};
    const bool may_start = co_await pass_task_gate(context, keep);
    if (may_start && !context.daemon.tuning) {
      co_await tune_host(context);
      continue;
    }
    // While the gate was shut, anything may have happened to the cache.
    if (!may_start || environments.find(task.plan.config) == nullptr) continue;
    const StepRow step = launch_attempt(context, task, *ready);
    const bool started = co_await finish_attempt(context, step);
    if (!started) fail_unstarted(context, step);
  }
}

Async<> take_over_host(const RunContext& context) {
  if (!context.store.allocations.open(context.run.id).empty()) co_return;
  const bool may_start = co_await pass_gate(context, Strings());
  Allocations allocations(context);
  if (may_start && context.spec.slurm) co_await allocations.rehearse();
  if (may_start && !context.spec.slurm) co_await tune_host(context);
}

/// A failure does not keep the run from ending. The scheduler tries again before the next.
Async<> give_back_host(const RunContext& context) {
  try {
    if (is_present(context.daemon.layout.tuning_journal())) co_await wait_for_host_lock(context);
    co_await restore_host(context.daemon);
  } catch (const Error& error) {
    context.warn(error.what());
  }
}

/// Where a score looks for TorchBench's reference.
Path checkout_of(const RunContext& context, const RunEnvironments& environments) {
  for (const Config& config : context.spec.configs) {
    if (const ReadyEnvironment* ready = environments.find(config.name))
      return working_directory(ready->environment, context.spec.recipe);
  }
  return context.spec.recipe.sweep_dir;
}

PublishRequest publish_request(const RunContext& context) {
  const RunSpec& spec = context.spec;
  const RunRow& run = context.run;
  const StateLayout& layout = context.daemon.layout;
  PublishRequest request{
      spec.recipe, spec.publish, run.label,
      formatted("run {} of {}, {}.{}\n", run.id, context.daemon.hostname, spec.seed, run.epoch)};
  request.scratch = layout.scratch(context.user().uid, run.id);
  for (const TaskRow& task : context.store.tasks.list(run.id)) {
    if (!task.result.has_output) continue;

    request.tasks.push_back({layout.output(context.user().uid, run.id, task.attempt),
                             task_path(spec, task.plan), spec.job(task.plan.job).results});
  }
  for (const Config& config : spec.configs) {
    const auto row = config.backend == Backend::kNone
                         ? std::nullopt
                         : context.store.environments.latest(run.id, config.name);
    if (row) request.locks.emplace_back(config, parse_json(row->lock).get<Lock>());
  }
  return request;
}

Async<std::string> publish_results(const RunContext& context) {
  PublishRequest request = publish_request(context);
  if (request.style != Publish::kNone) request.report = co_await gather_last_report(context);
  const WorkerCall call{context.user(), Operation::kPublish, request};
  try {
    const Json folder = co_await call_worker(context.daemon, call);
    co_return folder.get<std::string>();
  } catch (const std::exception& error) {
    context.warn(formatted("cannot publish the results ({}); the outputs are in {}", error.what(),
                           context.daemon.layout.outputs(context.user().uid, context.run.id).string()));
  }
  co_return "";
}

}  // namespace

Async<> drive_run(Daemon& daemon, RunRow run) {
  RunContext context(daemon, std::move(run));
  Store& store = daemon.store;
  const RunId id = context.run.id;
  if (context.run.state == RunState::kQueued) {
    const bool may_start = co_await pass_gate(context, Strings());
    if (!may_start) co_return;  // The cancel has ended it.
    store.runs.mark_running(id);
    context.run = store.runs.get(id);
  }
  daemon.admit(context.user());
  // After a restore from a backup, the run may have steps that the database does not know.
  store.steps.skip_ids(last_number_in(daemon.layout.run(id) / "steps"));
  if (!is_present(daemon.layout.secrets(id)))
    context.warn(
        "the submitter's PATH, pass_env values and passwords are gone, as after a restore from a backup; "
        "if the jobs need them, submit again");
  RunEnvironments environments(context);
  co_await adopt_open_steps(context, environments);
  const bool has_more = co_await has_more_to_run(context);
  if (has_more) {
    co_await run_setup_hooks(context);
    // Before the environments, so that a setting that cannot be applied costs no hours of building.
    if (has_queued_tasks(context)) co_await take_over_host(context);
    co_await environments.resolve_all();
    co_await fit_plan_to_cache(context, environments);
    co_await run_tasks(context, environments);
  }
  if (context.is_cancelled()) context.abandon(TaskState::kCancelled, "cancelled");
  // A bisection that runs out of time has an outcome, and has not failed.
  if (context.spec.bisect)
    store.tasks.end_queued(id, std::nullopt, TaskState::kSkipped, context.overdue_reason());
  context.abandon(TaskState::kSkipped, context.overdue_reason());
  co_await give_back_host(context);
  co_await run_teardown_hooks(context);
  co_await score_finished_run(context, checkout_of(context, environments));
  co_await environments.finish();
  if (context.spec.bisect) co_await finish_bisection(context);
  const std::string published = co_await publish_results(context);
  end_run(daemon, id, published);
}

RunState state_at_end(Store& store, RunId id) {
  // Commits that fail are what a bisection is there to meet.
  const bool has_concluded = !store.bisections.get(id).result.empty();
  return final_state(store.runs.get(id), has_concluded ? 0 : store.tasks.count_unsuccessful(id));
}

void end_run(Daemon& daemon, RunId id, const std::string& published) {
  Store& store = daemon.store;
  const RunState state = state_at_end(store, id);
  store.runs.finish(id, state, published);
  remove_tree(daemon.layout.secrets(id));
  log_info(formatted("run {}: {}", id, name_of(state)));
  skip_unwanted_uploads(store, id);
  plan_deliveries(daemon);
  daemon.changed.notify();
}

}  // namespace sweepd
