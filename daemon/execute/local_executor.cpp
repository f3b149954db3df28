#include "daemon/core/loop.hpp"
#include "daemon/execute/attempts.hpp"
#include "daemon/execute/feature.hpp"
#include "daemon/execute/services.hpp"
#include "daemon/execute/task_runner.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/run/clearance.hpp"
#include "daemon/run/environments.hpp"
#include "daemon/run/executor.hpp"
#include "daemon/run/machine.hpp"
#include "daemon/run/run_context.hpp"
#include "daemon/run/steps.hpp"
#include "db/run_store.hpp"
#include "db/step_store.hpp"
#include "db/task_store.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

/// Runs one task at a time, on this host.
class LocalExecutor : public Executor {
 public:
  LocalExecutor(RunContext& context, RunEnvironments& environments, bool needs_one_host)
      : context_(context),
        environments_(environments),
        needs_one_host_(needs_one_host),
        runner_(context, "") {
    runner_.next_task = [this] { return next_task(); };
    runner_.on_end = [this](const StepRow& /*step*/, const AttemptEnd& end) {
      if (!end.record || end.record->gpu_fault.empty()) return;
      take_card_faults(context_);  // The attempt has reported them.
      context_.tuning.reset();     // The card's errors are counted from its tuning on.
    };
  }

  Async<> adopt() override {
    for (const StepRow& step : context_.store.steps.open_steps(context_.run.id)) {
      if (step.kind == StepKind::kService) co_await await_step(context_, step);
      if (step.kind == StepKind::kAttempt) co_await runner_.finish(step);
    }
  }

  [[nodiscard]] bool has_work_out() const override { return false; }

  [[nodiscard]] bool is_between_groups() const override { return !next_in_open_group(); }
  Async<> take_over() override { return tune_host(context_); }

  Async<> run_queued() override {
    const TaskRow task = next_task().value();
    const bool was_giving_way = context_.must_give_way();
    co_await release_service_unless_for(context_, task.plan, "");
    const ReadyEnvironment* ready = environments_.find(task.plan.config);
    if (ready == nullptr) co_return co_await environments_.provide(task.plan.config);
    const Strings keep{ready->environment.key};
    const bool may_start = co_await await_task_clearance(context_, keep);
    if (warn_of_card_faults(context_)) {
      // The card may have been reset, and have lost its settings and its service's state.
      co_await release_service(context_);
      context_.tuning.reset();
    }
    if (may_start && !context_.tuning) co_return co_await tune_host(context_);
    // During the wait for clearance, anything may have happened to the cache and the queue.
    if (!may_start || environments_.find(task.plan.config) == nullptr ||
        context_.must_give_way() != was_giving_way)
      co_return;
    co_await runner_.advance(task, *ready, context_.tuning.value().whole());
  }

 private:
  [[nodiscard]] std::optional<TaskRow> next_in_open_group() const {
    return context_.store.tasks.next_in_open_group(context_.run.id, context_.spec);
  }

  [[nodiscard]] std::optional<TaskRow> next_task() const {
    if (!may_begin_group(context_.must_give_way(), needs_one_host_)) {
      if (std::optional<TaskRow> closing = next_in_open_group()) return closing;
    }
    return context_.store.tasks.next(context_.run.id);
  }

  RunContext& context_;
  RunEnvironments& environments_;
  bool needs_one_host_;
  TaskRunner runner_;
};

class OnThisHost : public RunExtension {
 public:
  std::unique_ptr<Executor> executor_for(RunContext& context, RunEnvironments& environments,
                                         const Planner& planner) override {
    return std::make_unique<LocalExecutor>(context, environments, planner.needs_one_host());
  }
};

}  // namespace

void install_local_executor(Wiring& daemon) { daemon.extensions.add<OnThisHost>(); }

}  // namespace sweepd
