#include "daemon/run/steps.hpp"

#include <unistd.h>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"
#include "runners/local/processes.hpp"
#include "runners/step_log.hpp"

namespace sweepd {
namespace {

constexpr Seconds kShortPause{0.01};
/// Beyond its phases, for killing their processes and for writing their outputs to disk.
constexpr Seconds kSupervisorSlack{120};

Path folder_of(const RunContext& context, const StepRow& step) {
  return context.host.layout.step(step.run, step.id);
}

/// Nothing measured beside such a process could be trusted, and only a person can deal with it.
void pause_for_survivors(const RunContext& context, const Path& folder,
                         const std::vector<ProcessId>& survivors) {
  if (survivors.empty()) return;
  context.supervisors.remember_survivors_of(folder);
  const std::string reason =
      describe_processes(survivors) + " survived SIGKILL; once that is gone, run 'sweepctl resume'";
  context.store.runs.set_pause(Pause{geteuid(), reason});
  context.warn("the queue is paused: " + reason);
}

Async<> end_remains(const RunContext& context, Path folder) {
  constexpr Seconds kPatience{10};
  // A process that forks and exits can slip through one pass over the process table.
  for (const Stopwatch clock;
       !context.supervisors.launcher().end_remains(folder).empty() || clock.elapsed() < 3 * kShortPause;) {
    if (clock.elapsed() > kPatience)
      co_return pause_for_survivors(context, folder, context.supervisors.launcher().end_remains(folder));
    co_await sleep_for(std::max(kShortPause / 2, clock.elapsed() / 10));
  }
}

/// Passes a cancel on to a living supervisor, and kills one that is overdue.
class SupervisorWatch {
 public:
  SupervisorWatch(RunContext& context, const StepRow& step)
      : context_(context),
        launcher_(context.supervisors.launcher()),
        folder_(folder_of(context, step)),
        has_host_clean_up_(
            step.kind == StepKind::kHostTeardown ||
            (step.kind == StepKind::kAttempt && !context.host_hooks.scripts.after_job.empty())) {
    // Of one that an earlier daemon launched, only the run's own limits are known.
    const auto known = context.deadlines.extract(step.id);
    deadline_ =
        known ? known.mapped() : std::max(context.spec.timeout, context.time_spent()) + time_to_wind_up();
  }

  void stop() {
    const bool is_forced = context_.is_cancel_forced();
    if (is_forced) {
      launcher_.hurry(folder_);
    } else {
      launcher_.stop(folder_);
    }
    deadline_ =
        std::min(deadline_, context_.time_spent() +
                                (is_forced && !has_host_clean_up_ ? kForcedPatience : time_to_wind_up()));
  }

  Async<> wait_for_news(bool until_record) {
    const Seconds left = deadline_ - context_.time_spent();
    if (left <= Seconds::zero()) {
      if (!std::exchange(is_killed_, true)) context_.warn("a supervisor did not end in time, and was killed");
      launcher_.kill(folder_);
    }
    const Fd watcher = launcher_.watch(folder_, until_record);
    const Interest news{.readable = watcher.get(),
                        .timeout = watcher ? std::max(left, kForcedPatience / 5) : kShortPause};
    co_await context_.changed.wait(news);
  }

 private:
  [[nodiscard]] Seconds time_to_wind_up() const {
    return 2 * (context_.clean_up_limit() + context_.host.settings().longest_grace) + kSupervisorSlack;
  }

  RunContext& context_;
  Launcher& launcher_;
  Path folder_;
  bool has_host_clean_up_;
  Seconds deadline_{0};
  bool is_killed_ = false;
};

}  // namespace

StepRow new_step(const RunContext& context, StepKind kind, const std::string& title) {
  return {.run = context.run.id,
          .epoch = context.run.epoch,
          .kind = kind,
          .title = title,
          .host = context.host.name,
          .boot_id = read_boot_id(context.host.settings().access.procfs),
          .started_at = unix_time()};
}

bool is_of_this_boot(const RunContext& context, const StepRow& step) {
  return step.boot_id == read_boot_id(context.host.settings().access.procfs);
}

void complete_spec(const RunContext& context, const StepRow& step, StepSpec& spec) {
  spec.submitter = context.user();
  spec.secrets = context.hidden();
  spec.log_limit = context.host.settings().log_limit;
  // GitHub's runner allows 10 seconds for all of a cancel.
  if (context.spec.origin.ci.provider == "github" && !spec.linger) spec.stop_grace = Seconds(4);

  for (Phase& phase : spec.phases) {
    if (!phase.as_submitter) continue;
    for (auto& [name, value] : phase.variables) value = context.reveal(value);
    spec.temp_folder = context.host.layout.temp(context.user().uid, step.run, step.id);
    phase.variables.emplace("TMPDIR", spec.temp_folder);
  }
}

void launch_step(RunContext& context, const StepRow& step, StepSpec spec) {
  context.held_by.reset();
  complete_spec(context, step, spec);
  spec.folder = folder_of(context, step);
  spec.cgroup_parent = context.host.cgroup_parent();
  Seconds& deadline = context.deadlines[step.id] = context.time_spent() + kSupervisorSlack;
  for (const Phase& phase : spec.phases) deadline += std::max(phase.timeout, Seconds(0)) + 2 * phase.grace;
  context.supervisors.launch(spec);
}

Async<StepEnd> await_step(RunContext& context, StepRow step) {
  const Path folder = folder_of(context, step);
  const bool may_linger =
      step.kind == StepKind::kSetup || step.kind == StepKind::kHostSetup || step.kind == StepKind::kService;
  const auto in_flight = context.in_flight;
  (*in_flight)[step.id] = step;
  const Finally done([&] { in_flight->erase(step.id); });
  context.changed.notify();
  for (SupervisorWatch watch(context, step);;) {
    StepTraces traces = context.supervisors.launcher().probe(folder);
    const Recovery recovery = plan_recovery(traces, traces.started || is_of_this_boot(context, step));
    if (recovery == Recovery::kAdopt) {
      if (context.is_cancelled()) watch.stop();
      co_await watch.wait_for_news(may_linger);
      continue;
    }
    StepEnd end{std::move(traces.record), recovery != Recovery::kLaunchAgain};
    if (recovery == Recovery::kMarkLost) co_await end_remains(context, folder);
    if (!end.record) co_return end;
    std::erase_if(end.record->survivors, [](const ProcessId& process) { return !is_running(process); });
    if (step.is_open) pause_for_survivors(context, folder, end.record->survivors);
    end.record->reason = context.conceal(end.record->reason);
    // Stopped, but not by us: the host was shutting down.
    if (end.record->ending == Ending::kStopped && !context.is_cancelled()) end.record.reset();
    co_return end;
  }
}

Async<> release_step(RunContext& context, StepRow step) {
  Launcher& launcher = context.supervisors.launcher();
  const Path folder = folder_of(context, step);
  StepTraces traces;
  for (SupervisorWatch watch(context, step); (traces = launcher.probe(folder)).supervisor_alive;) {
    watch.stop();
    co_await watch.wait_for_news(false);
  }
  if (!traces.record || traces.record->lingering) co_await end_remains(context, folder);
  context.store.steps.close(step.id);
}

std::optional<StepRow> open_service(const RunContext& context, const std::string& gpus) {
  const std::vector<JobSpec>& jobs = context.spec.jobs;
  if (std::none_of(jobs.begin(), jobs.end(), [](const JobSpec& job) { return job.service.has_value(); }))
    return std::nullopt;
  for (const StepRow& step : context.store.steps.open_steps(context.run.id)) {
    if (step.kind == StepKind::kService && (gpus.empty() || step.gpus == gpus)) return step;
  }
  return std::nullopt;
}

Async<> release_service(RunContext& context, std::string gpus) {
  while (const std::optional<StepRow> step = open_service(context, gpus))
    co_await release_step(context, *step);
}

void fail_unstarted(const RunContext& context, const StepRow& step) {
  const std::string said = last_line(read_log(folder_of(context, step), 0, 4 * kKiB).data);
  fail(Fault::kFailure, "the supervisor of '{}' ended before it began{}", step.title,
       said.empty() ? "" : ": " + said);
}

}  // namespace sweepd
