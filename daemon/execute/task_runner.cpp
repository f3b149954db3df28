#include "daemon/execute/task_runner.hpp"

#include "daemon/execute/probes.hpp"
#include "daemon/execute/services.hpp"
#include "daemon/run/machine.hpp"
#include "daemon/run/steps.hpp"

namespace sweepd {

void TaskRunner::launch(const StepRow& step, StepSpec spec, const Slot& slot) const {
  place_attempt(spec, tune_request(context_.host, context_.spec), context_.tuning.value(), slot,
                context_.host.layout.run(step.run));
  if (!slot.gpus.gpus.empty()) spec.watch.gpus.own_steps = lingering_steps(context_, slot.gpus.devices());
  launch_step(context_, step, std::move(spec));
}

Async<> TaskRunner::advance(TaskRow task, const ReadyEnvironment& ready, Slot slot) {
  const std::optional<StepRow> service = open_service(context_, gpus_);
  const bool lacks_service = !service && context_.spec.job(task.plan.job).service;
  task.plan.slot = slot.number();
  BegunStep begun;
  const StepRow& step = begun.row;
  context_.store.transact([&] {
    if (lacks_service) {
      begun = begin_service(context_, task.plan, ready.environment);
      context_.report("starting the " + step.title);
    } else {
      std::optional<LoadSearch> search;
      if (context_.spec.job(task.plan.job).capacity)
        search = search_for(context_, task, task.gpus == slot.gpus.devices());
      if (search) task.plan.load = search->load;
      begun = begin_attempt(context_, task, ready, service ? service->id : 0);
      if (search) context_.store.tasks.aim_attempt(step.id, *search);
      context_.report(with_position(context_, step.title + ": started"), EventKind::kStart);
    }
    if (!slot.gpus.gpus.empty()) context_.store.steps.set_place(step.id, step.host, slot.gpus.devices());
  });
  launch(step, std::move(begun.spec), slot);
  bool started = false;
  if (lacks_service) {
    const StepEnd end = co_await await_step(context_, step);
    started = end.started;
  } else {
    started = co_await finish(step);
  }
  if (!started) fail_unstarted(context_, step);
}

bool TaskRunner::does_service_go_on(const StepRow& step, const std::optional<ExitRecord>& record) const {
  const std::optional<StepRow> service = open_service(context_, gpus_);
  if (!service || !record || record->is_service_spent || !record->gpu_fault.empty() || context_.must_stop())
    return false;
  const JobSpec& job = context_.spec.job(step.job);
  // Whether another probe follows is known only from this one's results.
  if (job.capacity) return true;
  if (record->ending == Ending::kFailed &&
      context_.store.tasks.open_attempt(step.id).task.failures < job.retries)
    return true;
  return is_service_needed_next();
}

bool TaskRunner::is_service_needed_next() const {
  const std::optional<StepRow> service = open_service(context_, gpus_);
  const std::optional<TaskRow> next = next_task();
  return service && next && service_title(context_.spec, next->plan) == service->title;
}

Async<> TaskRunner::finish_search(StepRow step, AttemptEnd end) {
  const OpenAttempt last = context_.store.tasks.open_attempt(step.id);
  if (last.task.state == TaskState::kQueued || !end.record || context_.must_stop()) co_return;
  end.does_service_go_on = is_service_needed_next();
  if (!end.does_service_go_on) co_await release_service(context_, gpus_);
  co_await tidy_after_search(context_, last, end);
}

Async<bool> TaskRunner::finish(StepRow step) {
  // With slots, their executor sees to that.
  const AvoidingCpus out_of_the_way(
      gpus_.empty() ? pinned_cpus(context_.spec.machine, context_.host.settings().access) : CpuList());
  const StepEnd end = co_await await_step(context_, step);
  AttemptEnd attempt{.record = end.record, .does_service_go_on = does_service_go_on(step, end.record)};
  if (!end.started) {
    withdraw_attempt(context_, step);
    co_return false;
  }
  on_end(step, attempt);
  if (!attempt.does_service_go_on) co_await release_service(context_, gpus_);
  co_await conclude_attempt(context_, step, attempt);
  if (context_.spec.job(step.job).capacity) co_await finish_search(step, attempt);
  co_return true;
}

}  // namespace sweepd
