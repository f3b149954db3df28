#include "daemon/execute/services.hpp"

#include "base/units.hpp"
#include "daemon/execute/attempts.hpp"
#include "daemon/execute/task_draws.hpp"
#include "daemon/run/steps.hpp"

namespace sweepd {

BegunStep begin_service(const RunContext& context, const PlannedTask& task, const Environment& environment) {
  const ServiceSpec& service = context.spec.job(task.job).service.value();
  StepRow step = new_step(context, StepKind::kService, service_title(context.spec, task));
  step.config = task.config;
  step.job = task.job;
  step.id = context.store.steps.add(step);
  StepSpec spec{.phases = {context.sweep_phase("service", Role::kService, service.run),
                           context.sweep_phase("service", Role::kReady, service.ready)},
                .linger = true};
  spec.draw = draw_of(context, task, environment.built_caches).value_or(DrawSpec());
  for (Phase& phase : spec.phases) {
    enter_environment(context, task, environment, phase);
    overlay(phase.variables, service_variables(context.spec, task));
    if (service.timeout > phase.timeout) continue;
    phase.timeout = service.timeout;
    phase.overdue = "not ready within " + format_duration(service.timeout);
  }
  return {step, std::move(spec)};
}

Async<> release_service_unless_for(RunContext& context, PlannedTask task, std::string gpus) {
  const std::optional<StepRow> step = open_service(context, gpus);
  if (!step) co_return;
  if (step->title == service_title(context.spec, task) && step->epoch == context.run.epoch &&
      is_of_this_boot(context, *step)) {
    const StepTraces traces =
        context.supervisors.launcher().probe(context.host.layout.step(step->run, step->id));
    if (is_service_due(traces)) co_return;
    if (traces.is_used)
      context.warn(formatted("the {} died between two tasks, and starts again; see its log", step->title));
  }
  co_await release_service(context, gpus);
}

}  // namespace sweepd
