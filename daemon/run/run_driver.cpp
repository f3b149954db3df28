#include "daemon/run/run_driver.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/core/many_tasks.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/outputs/publishing.hpp"
#include "daemon/run/clearance.hpp"
#include "daemon/run/hooks.hpp"
#include "daemon/run/machine.hpp"
#include "daemon/run/steps.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

bool has_queued_tasks(const RunContext& context) {
  return context.store.tasks.next(context.run.id).has_value();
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
  // The later rounds of a race have all configs, and must stay paired with its first.
  if (!context.spec.races().empty()) co_return;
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

Async<bool> has_more_to_run(const RunContext& context, Planner& planner, const Executor& executor) {
  if (executor.has_work_out()) co_return true;
  if (context.must_stop()) co_return false;
  if (has_queued_tasks(context)) co_return true;
  if (!context.store.runs.get(context.run.id).reason.empty()) co_return false;
  co_return co_await planner.plan_more();
}

RunStanding standing_of(const RunContext& context, const Planner& planner, const Executor& executor) {
  if (!context.must_give_way() || context.must_stop()) return {};
  return {.must_give_way = true,
          .needs_one_host = planner.needs_one_host(),
          .has_queued_tasks = has_queued_tasks(context),
          .has_work_out = executor.has_work_out(),
          .is_between_groups = executor.is_between_groups()};
}

/// False if it gives way to a run of higher priority instead.
Async<bool> run_tasks(RunContext& context, RunEnvironments& environments, Planner& planner,
                      Executor& executor) {
  const auto outside = std::exchange(context.is_time_to_give_way, [&] {
    return is_time_to_give_way(standing_of(context, planner, executor));
  });
  const Finally leaving([&] { context.is_time_to_give_way = outside; });
  co_await executor.adopt();
  co_await environments.adopt();
  bool has_more = co_await has_more_to_run(context, planner, executor);
  if (!has_more) co_return true;
  co_await run_setup_hooks(context);
  // Before the environments, so that a setting that cannot be applied costs no hours of building.
  if (has_queued_tasks(context) && !executor.has_work_out()) {
    const bool may_start = co_await await_clearance(context, Strings());
    if (may_start) co_await executor.take_over();
  }
  if (context.is_time_to_give_way()) co_return false;
  co_await environments.resolve_all();
  co_await fit_plan_to_cache(context, environments);
  for (;;) {
    if (context.is_time_to_give_way()) co_return false;
    has_more = co_await has_more_to_run(context, planner, executor);
    if (!has_more) co_return true;
    if (context.is_time_to_give_way()) co_return false;
    co_await executor.run_queued();
  }
}

/// For the tasks that a cancel or the run's timeout has kept from starting.
Async<> end_unstarted_tasks(const RunContext& context, const Planner& planner) {
  const RunId id = context.run.id;
  const bool is_cancelled = context.is_cancelled();
  std::string overdue = context.overdue_reason();
  if (context.held_by && has_queued_tasks(context)) {
    const std::string held = "while the queue was held: " + sentence_of(*context.held_by);
    overdue += " " + held;
    if (is_cancelled && context.held_by->kind != HoldKind::kPaused) context.warn("it was cancelled " + held);
  }
  const std::string reason = is_cancelled ? "cancelled" : overdue;
  co_await end_most_queued(context.store, id, is_cancelled ? TaskState::kCancelled : TaskState::kSkipped,
                           reason);
  if (context.is_cancelled()) context.abandon(TaskState::kCancelled, "cancelled");
  if (planner.may_be_cut_short())
    context.store.tasks.end_queued(id, std::nullopt, TaskState::kSkipped, overdue);
  context.abandon(TaskState::kSkipped, overdue);
}

/// A failure does not keep the run from ending. The scheduler tries again before the next.
Async<> give_back_host(RunContext& context) {
  co_await release_service(context);
  warn_of_card_faults(context);
  try {
    if (is_present(context.host.layout.tuning_journal())) co_await wait_for_host_lock(context);
    context.tuning.reset();
    co_await restore_host(context.host);
  } catch (const Error& error) {
    context.warn(error.what());
  }
}

Path checkout_of(const RunContext& context, const RunEnvironments& environments) {
  for (const Config& config : context.spec.configs) {
    if (const ReadyEnvironment* ready = environments.find(config.name))
      return working_directory(ready->environment, context.spec.recipe);
  }
  return context.spec.recipe.sweep_dir;
}

Async<std::string> publish_results(const RunContext& context, const RunEnding& ending) {
  PublishRequest request = publish_request(context.host, context.store, context.run, context.spec);
  request.files = ending.files;
  try {
    co_return co_await context.worker_for(request).answer();
  } catch (const std::exception& error) {
    context.warn(describe_unpublished(context.host.layout, context.run, error));
  }
  co_return "";
}

}  // namespace

Async<Text> drive_run(RunContext& context, const RunExtensions& extensions) {
  Store& store = context.store;
  const StateLayout& layout = context.host.layout;
  const RunId id = context.run.id;
  if (context.run.state == RunState::kQueued) {
    const bool may_start = co_await await_clearance(context, Strings());
    if (context.yields_for_disk) store.runs.move_to_back(id);
    // One that was cancelled after it had begun still has its ending to come.
    const bool must_end = context.run.started_at && context.is_cancelled();
    if (!must_end && (!may_start || store.runs.is_outranked(context.run))) co_return std::nullopt;
    context.start();
  }
  co_await context.host.admit(context.user());
  // After a restore from a backup, the run may have steps that the database does not know.
  store.steps.skip_ids(last_number_in(layout.run(id) / "steps"));
  if (!is_present(layout.secrets(id)))
    context.warn(
        "the submitter's PATH, pass_env values and passwords are gone, as after a restore from a backup; "
        "if the jobs need them, submit again");

  co_await find_driver(context);

  RunEnvironments environments(context);
  Planners planners;
  for (const auto& extension : extensions) planners.add(extension->planner_for(context));
  std::unique_ptr<Executor> executor =
      extensions.first(&RunExtension::executor_for, context, environments, planners);
  const bool is_through = co_await run_tasks(context, environments, planners, *executor);
  if (!is_through) co_await give_back_host(context);
  if (!is_through && !context.is_cancelled()) {
    store.transact([&] {
      store.runs.set_aside(id);
      context.report("set aside for a run of higher priority");
    });
    co_return std::nullopt;
  }

  if (context.yields_for_disk) {
    co_await give_back_host(context);
    co_await run_teardown_hooks(context);
    if (!context.is_cancelled()) {
      store.runs.requeue(id, context.user(), context.run.request_id);
      co_return std::nullopt;
    }
  }
  co_await end_unstarted_tasks(context, planners);
  co_await give_back_host(context);
  co_await run_teardown_hooks(context);

  RunEnding ending{checkout_of(context, environments), context.spec.publish != Publish::kNone};
  for (const auto& extension : extensions) co_await extension->conclude(context, ending);
  co_await environments.finish();
  for (const auto& extension : extensions) co_await extension->publish(context, ending);
  co_return co_await publish_results(context, ending);
}

}  // namespace sweepd
