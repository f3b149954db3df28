#include "daemon/run/hooks.hpp"

#include "base/json.hpp"
#include "daemon/run/clearance.hpp"
#include "daemon/run/steps.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

Path exports_file(const RunContext& context, StepKind kind) {
  return context.host.layout.secrets(context.run.id) / formatted("{}.json", name_of(kind));
}

void load_exports(RunContext& context, StepKind kind) {
  Exports& exports = kind == StepKind::kHostSetup ? context.host_exports : context.sweep_exports;
  exports = read_json_file(exports_file(context, kind)).value_or(Json::array()).get<Exports>();
  context.hide(secrets_in(exports));
}

bool is_still_in_effect(const RunContext& context, const StepRow& step, const Phase& phase,
                        const ExitRecord& record) {
  if (phase.role != Role::kSetUp || record.ending != Ending::kSucceeded) return true;
  const StepTraces traces = context.supervisors.launcher().probe(context.host.layout.step(step.run, step.id));
  return is_of_this_boot(context, step) && (!record.lingering || traces.supervisor_alive || traces.settled);
}

/// Nothing if the run must stop before its setup could start.
Async<std::optional<StepRow>> launch_hook(RunContext& context, StepKind kind, Phase phase) {
  const bool is_setup = phase.role == Role::kSetUp;
  if (is_setup) {
    const bool may_start = co_await await_clearance(context, Strings());
    if (!may_start) co_return std::nullopt;
    phase.timeout = std::min(phase.timeout, context.time_left());
  } else {
    if (phase.as_submitter && context.is_cancel_forced()) co_return std::nullopt;
    co_await wait_for_host_lock(context);
  }
  StepRow step = new_step(context, kind, phase.name);
  context.store.transact([&] {
    step.id = context.store.steps.add(step);
    context.report("running the " + phase.name);
  });
  launch_step(context, step,
              {.phases = {phase},
               .linger = is_setup,
               .exports_file = is_setup ? exports_file(context, kind) : Path(),
               // What the hook starts lives on beside the jobs, so it keeps off their CPUs.
               .placement = {.cpus = pinned_cpus(context.spec.machine, context.host.settings().access)}});
  co_return step;
}

/// Returns why the hook failed; empty if it succeeded, or if the run stopped before it.
Async<std::string> run_hook(RunContext& context, StepKind kind, Phase phase) {
  if (phase.script.empty()) co_return "";
  const std::vector<StepRow> earlier = context.store.steps.of_kind(context.run.id, context.run.epoch, kind);
  std::optional<StepRow> step;
  if (!earlier.empty()) step = earlier.back();
  for (int losses = 0; losses <= kMaxRerunsAfterLoss; ++losses) {
    const bool is_new = !step;
    if (is_new) step = co_await launch_hook(context, kind, phase);
    if (!step) co_return "";
    const StepEnd end = co_await await_step(context, *step);
    if (end.record && is_still_in_effect(context, *step, phase, *end.record)) {
      if (step->is_open && !end.record->lingering) {
        for (const std::string& warning : end.record->warnings) context.warn(phase.name + ": " + warning);
        context.store.steps.close(step->id);
      }
      co_return end.record->ending == Ending::kStopped ? "" : end.record->reason;
    }
    co_await release_step(context, *step);
    if (is_new && !end.started) fail_unstarted(context, *step);
    step.reset();
  }
  co_return phase.name + ": its supervisor was lost each time";
}

/// A setup hook that is running when its run is cancelled, or its time ends, must be over before teardown.
Async<> await_open_steps(RunContext& context, StepKind kind) {
  for (const StepRow& step : context.store.steps.open_steps(context.run.id)) {
    if (step.kind == kind) co_await await_step(context, step);
  }
}

Async<> tear_down(RunContext& context, StepKind setup, StepKind teardown, Phase phase) {
  const std::string failure = co_await run_hook(context, teardown, phase);
  if (!failure.empty()) {
    context.warn(failure);
    context.store.runs.set_reason(context.run.id, failure);
  }
  for (const StepRow& step : context.store.steps.open_steps(context.run.id)) {
    if (step.kind == setup || step.kind == teardown) co_await release_step(context, step);
  }
}

}  // namespace

Async<> run_setup_hooks(RunContext& context) {
  const Phase host = context.host_phase("setup hook", Role::kSetUp, context.host_hooks.scripts.setup);
  std::string failure = co_await run_hook(context, StepKind::kHostSetup, host);
  load_exports(context, StepKind::kHostSetup);
  const Phase sweep = context.sweep_phase("setup hook", Role::kSetUp, context.spec.hooks.setup);
  if (failure.empty()) failure = co_await run_hook(context, StepKind::kSetup, sweep);
  load_exports(context, StepKind::kSetup);
  if (failure.empty()) co_return;
  context.warn(failure);
  context.abandon(TaskState::kSkipped, failure);
}

Async<> run_teardown_hooks(RunContext& context) {
  co_await await_open_steps(context, StepKind::kHostSetup);
  co_await await_open_steps(context, StepKind::kSetup);
  load_exports(context, StepKind::kHostSetup);
  load_exports(context, StepKind::kSetup);
  const Phase sweep = context.sweep_phase("teardown hook", Role::kCleanUp, context.spec.hooks.teardown);
  co_await tear_down(context, StepKind::kSetup, StepKind::kTeardown, sweep);
  const Phase host = context.host_phase("teardown hook", Role::kCleanUp, context.host_hooks.scripts.teardown);
  co_await tear_down(context, StepKind::kHostSetup, StepKind::kHostTeardown, host);
}

}  // namespace sweepd
