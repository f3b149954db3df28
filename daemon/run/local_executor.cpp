#include "daemon/core/loop.hpp"
#include "daemon/run/attempts.hpp"
#include "daemon/run/environments.hpp"
#include "daemon/run/executor.hpp"
#include "daemon/run/gate.hpp"
#include "daemon/run/machine.hpp"
#include "daemon/run/priority.hpp"
#include "daemon/run/run_context.hpp"
#include "daemon/run/services.hpp"
#include "daemon/run/steps.hpp"
#include "db/run_store.hpp"
#include "db/step_store.hpp"
#include "db/task_store.hpp"
#include "runners/host/placement.hpp"
#include "runners/host/tuner.hpp"
#include "runners/step.hpp"

namespace sweepd {
namespace {

class LocalExecutor : public Executor {
 public:
  LocalExecutor(RunContext& context, RunEnvironments& environments)
      : context_(context), environments_(environments) {}

  Async<> adopt() override {
    for (const StepRow& step : context_.store.steps.open_steps(context_.run.id)) {
      if (step.kind == StepKind::kService) co_await await_step(context_, step);
      if (step.kind == StepKind::kAttempt) co_await finish(step);
    }
  }

  [[nodiscard]] bool has_work_out() const override { return false; }

  [[nodiscard]] bool is_between_groups() const override { return !next_in_open_group(); }
  Async<> take_over() override { return tune_host(context_); }

  Async<> run_queued() override {
    const TaskRow task = next_task().value();
    const bool was_giving_way = context_.must_give_way();
    co_await release_service_unless_for(context_, task.plan);
    const ReadyEnvironment* ready = environments_.find(task.plan.config);
    if (ready == nullptr) co_return co_await environments_.provide(task.plan.config);
    const Strings keep{ready->environment.key};
    const bool may_start = co_await pass_task_gate(context_, keep);
    if (may_start && !context_.tuning) co_return co_await tune_host(context_);
    // While the gate was shut, anything may have happened to the cache and the queue.
    if (!may_start || environments_.find(task.plan.config) == nullptr ||
        context_.must_give_way() != was_giving_way)
      co_return;
    const std::optional<StepRow> service = open_service(context_);
    if (!service && context_.spec.job(task.plan.job).service)
      co_return co_await start_service(task.plan, *ready);
    const StepRow step = launch(task, *ready, service ? service->id : 0);
    const bool started = co_await finish(step);
    if (!started) fail_unstarted(context_, step);
  }

 private:
  [[nodiscard]] std::optional<TaskRow> next_in_open_group() const {
    return context_.store.tasks.next_in_open_group(context_.run.id, has_groups(context_.spec));
  }

  /// A run that must give way first completes the comparisons that it has begun.
  [[nodiscard]] std::optional<TaskRow> next_task() const {
    const std::optional<TaskRow> closing = context_.must_give_way() ? next_in_open_group() : std::nullopt;
    return closing ? closing : context_.store.tasks.next(context_.run.id);
  }

  /// Returns once it is ready, or has failed.
  Async<> start_service(PlannedTask task, const ReadyEnvironment& ready) {
    StepRow step;
    StepSpec spec;
    context_.store.transact([&] {
      std::tie(step, spec) = begin_service(context_, task, ready.environment);
      context_.report("starting the " + step.title);
    });
    place_attempt(spec, context_.tuning.value(), context_.spec.machine, context_.host.settings().access);
    launch_step(context_, step, std::move(spec));
    const StepEnd end = co_await await_step(context_, step);
    if (!end.started) fail_unstarted(context_, step);
  }

  [[nodiscard]] bool does_service_go_on(const StepRow& step, const std::optional<ExitRecord>& record) const {
    const std::optional<StepRow> service = open_service(context_);
    if (!service || !record || record->is_service_spent || context_.must_stop()) return false;
    if (record->ending == Ending::kFailed &&
        context_.store.tasks.open_attempt(step.id).task.failures < context_.spec.job(step.job).retries)
      return true;
    const std::optional<TaskRow> next = next_task();
    return next && service_title(context_.spec, next->plan) == service->title;
  }

  StepRow launch(const TaskRow& task, const ReadyEnvironment& ready, StepId service) {
    const Tuning& tuning = context_.tuning.value();
    StepRow step;
    StepSpec spec;
    context_.store.transact([&] {
      std::tie(step, spec) = begin_attempt(context_, task, ready, service);
      if (!tuning.gpus.gpus.empty())
        context_.store.steps.set_place(step.id, step.host, tuning.gpus.devices());
      context_.report(with_position(context_, step.title + ": started"), EventKind::kStart);
    });
    place_attempt(spec, tuning, context_.spec.machine, context_.host.settings().access);
    launch_step(context_, step, std::move(spec));
    return step;
  }

  /// Until its outcome is committed this can be called again, by this daemon or the next. False if the
  /// attempt never started, and is forgotten.
  Async<bool> finish(StepRow step) {
    const AvoidingCpus out_of_the_way(pinned_cpus(context_.spec.machine, context_.host.settings().access));
    const StepEnd end = co_await await_step(context_, step);
    const AttemptEnd attempt{.record = end.record,
                             .does_service_go_on = does_service_go_on(step, end.record)};
    if (end.started && !attempt.does_service_go_on) co_await release_service(context_);
    if (!end.started) withdraw_attempt(context_, step);
    if (end.started) co_await conclude_attempt(context_, step, attempt);
    co_return end.started;
  }

  RunContext& context_;
  RunEnvironments& environments_;
};

}  // namespace

std::unique_ptr<Executor> make_local_executor(RunContext& context, RunEnvironments& environments) {
  return std::make_unique<LocalExecutor>(context, environments);
}

}  // namespace sweepd
