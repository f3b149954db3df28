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

Async<> wait_for_news(const RunContext& context, Path folder, bool until_record) {
  const Fd watcher = context.supervisors.launcher().watch(folder, until_record);
  const Interest news{.readable = watcher.get(),
                      .timeout = watcher ? std::nullopt : std::optional(kShortPause)};
  co_await context.changed.wait(news);
}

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
  spec.secrets = context.hidden;
  spec.log_limit = context.host.settings().log_limit;
  // GitHub's runner allows 10 seconds for all of a cancel.
  if (context.spec.ci.provider == "github" && !spec.linger) spec.stop_grace = Seconds(4);

  for (Phase& phase : spec.phases) {
    if (!phase.as_submitter) continue;
    spec.temp_folder = context.host.layout.temp(context.user().uid, step.run, step.id);
    phase.variables.emplace("TMPDIR", spec.temp_folder);
  }
}

void launch_step(const RunContext& context, const StepRow& step, StepSpec spec) {
  complete_spec(context, step, spec);
  spec.folder = folder_of(context, step);
  spec.cgroup_parent = context.host.cgroup_parent();
  context.supervisors.launch(spec);
}

Async<StepEnd> await_step(RunContext& context, StepRow step) {
  const Path folder = folder_of(context, step);
  const bool may_linger = step.kind == StepKind::kSetup || step.kind == StepKind::kHostSetup;
  context.in_flight[step.id] = step;
  const Finally done([&] { context.in_flight.erase(step.id); });
  context.changed.notify();
  for (;;) {
    StepTraces traces = context.supervisors.launcher().probe(folder);
    const Recovery recovery = plan_recovery(traces, traces.started || is_of_this_boot(context, step));
    if (recovery == Recovery::kAdopt) {
      if (context.is_cancelled()) context.supervisors.launcher().stop(folder);
      co_await wait_for_news(context, folder, may_linger);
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

Async<> release_step(const RunContext& context, StepRow step) {
  Launcher& launcher = context.supervisors.launcher();
  const Path folder = folder_of(context, step);
  StepTraces traces;
  while ((traces = launcher.probe(folder)).supervisor_alive) {
    launcher.stop(folder);
    co_await wait_for_news(context, folder, false);
  }
  if (!traces.record || traces.record->lingering) co_await end_remains(context, folder);
  context.store.steps.close(step.id);
}

void fail_unstarted(const RunContext& context, const StepRow& step) {
  const std::string said = last_line(read_log(folder_of(context, step), 0, 4 * kKiB).data);
  fail(Fault::kFailure, "the supervisor of '{}' ended before it began{}", step.title,
       said.empty() ? "" : ": " + said);
}

}  // namespace sweepd
