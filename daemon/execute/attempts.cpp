#include "daemon/execute/attempts.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/execute/attempt_outcome.hpp"
#include "daemon/execute/task_draws.hpp"
#include "daemon/outputs/collecting.hpp"
#include "daemon/run/steps.hpp"
#include "sweeps/spec/harnesses.hpp"

namespace sweepd {
namespace {

std::vector<Phase> phases_of(const RunContext& context, const TaskRow& task, const Environment& environment,
                             const StepRow& step) {
  const Path output = context.host.layout.output(context.user().uid, step.run, step.id);
  const Path answers = context.host.layout.answers(context.user().uid, step.run, step.id);
  const Path temp = context.host.layout.temp(context.user().uid, step.run, step.id);
  const RunSpec& spec = context.spec;
  const Hooks& host = context.host_hooks.scripts;
  const JobSpec& job = spec.job(task.plan.job);
  std::vector<Phase> phases;
  const auto add = [&](bool is_hosts, const char* name, Role role, const std::string& script) {
    if (!script.empty())
      phases.push_back(is_hosts ? context.host_phase(name, role, script)
                                : context.sweep_phase(name, role, script));
  };
  add(true, "before_job hook", Role::kSetUp, host.before_job);
  add(false, "before_job hook", Role::kSetUp, spec.hooks.before_job);
  if (job.service) add(false, "reset of the service", Role::kReset, job.service->reset);
  for (int launch = 0; launch < job.warmup; ++launch) add(false, kWarmUpPhase, Role::kWarmUp, job.run);
  add(false, "", Role::kJob, job.run);
  add(false, "after_job hook", Role::kCleanUp, spec.hooks.after_job);
  add(true, "after_job hook", Role::kCleanUp, host.after_job);

  for (Phase& phase : phases) {
    if (phase.as_submitter) enter_environment(context, task.plan, environment, phase);
    overlay(phase.variables, task_variables(spec, task.plan));
    // A root hook that wrote there would follow any link that the job had left for it.
    if (phase.as_submitter || is_administrator(context.user().uid))
      overlay(phase.variables, {{"SWEEP_OUTPUT", output}, {"SWEEP_ANSWERS", answers}});
    if (phase.role == Role::kWarmUp) {
      const std::string own = temp / formatted("warm-up-{}", &phase - phases.data());
      overlay(phase.variables,
              {{"SWEEP_WARMUP", "1"}, {"SWEEP_OUTPUT", own}, {"SWEEP_ANSWERS", own + ".answers"}});
    }
    if (job.harnesses && phase.runs_job()) {
      overlay(phase.variables, harness_variables(phase.variables.at("SWEEP_OUTPUT"), temp));
      overlay(phase.variables, harness_filters(spec.purpose.benchmarks()));
    }
    phase.grace = std::min(job.grace, context.host.settings().longest_grace);
    std::optional<Seconds> timeout = phase.runs_job() ? job.timeout : std::nullopt;
    if (phase.role == Role::kReset) timeout = job.service->timeout;
    if (!timeout || *timeout > phase.timeout) continue;
    phase.timeout = *timeout;
    phase.overdue = "no exit within " + format_duration(*timeout);
  }
  return phases;
}

/// Empty unless the task was the last to need them.
Path spent_caches(const RunContext& context, const TaskRow& task) {
  const bool are_spent = context.spec.has_fresh_caches(task.plan.round) &&
                         !context.store.tasks.has_more_in_round(context.run.id, task);
  return are_spent ? context.caches_of(task.plan) : Path();
}

CollectRequest collect_request(const RunContext& context, const StepRow& step, const OpenAttempt& attempt,
                               const AttemptEnd& end) {
  const std::optional<ExitRecord>& record = end.record;
  const StateLayout& layout = context.host.layout;
  const uid_t uid = context.user().uid;
  const JobSpec& job = context.spec.job(attempt.task.plan.job);
  CollectRequest request{
      .patterns = job.results,
      .temp = layout.temp(uid, step.run, step.id),
      .cache = layout.cache(uid),
      .environment_key = end.does_service_go_on ? "" : attempt.environment_key,
      .since_ns = record ? record->started_ns : static_cast<std::int64_t>(step.started_at * 1e9)};
  const bool has_succeeded = record && record->ending == Ending::kSucceeded;
  if (has_succeeded) request.extraction = extraction_of(job, true);
  const bool expects_output =
      has_succeeded && (!request.patterns.empty() || !request.extraction.rules.empty());
  if (expects_output || !record || record->has_output) request.output = layout.output(uid, step.run, step.id);
  request.only_masks = !record;
  request.answers.rules = job.answers;
  if (!record || record->has_answers) request.answers.folder = layout.answers(uid, step.run, step.id);
  // The probes of a capacity are at other loads on each side, so their answers cannot be compared.
  if (has_succeeded && !context.spec.purpose.traits().ignores_results && !job.capacity)
    request.answers.shelf = layout.shelf(uid, step.run);
  request.secrets = context.hidden();
  request.is_environment_in_use = end.is_environment_in_use;
  request.rules = job.rules;
  // Under a profiler, a harness may be told to measure nothing.
  request.harnesses = job.harnesses && context.spec.purpose.explained_run() == 0;
  const PlannedTask& plan = attempt.task.plan;
  if (record && record->has_caches && !job.capacity)
    request.spent_caches = spent_caches(context, attempt.task);
  request.draw = draw_of(context, plan, {});
  return request;
}

Async<Collected> collect_attempt(const RunContext& context, StepRow step, OpenAttempt attempt,
                                 const AttemptEnd& end) {
  const std::optional<ExitRecord>& record = end.record;
  const JobSpec& job = context.spec.job(attempt.task.plan.job);
  const CollectRequest request = collect_request(context, step, attempt, end);
  const bool may_have_drawn = request.draw && (job.service || !record || record->wrote_caches);
  if (request.output.empty() && request.answers.folder.empty() && request.environment_key.empty() &&
      request.spent_caches.empty() && !may_have_drawn && record && !record->has_temp_files)
    co_return Collected();
  Worker worker = context.worker_for(request);
  // A few seconds are enough for most results, and a cancelled task's are worth having.
  worker.stop_when([&context, since = Stopwatch()]() mutable {
    if (!context.must_stop()) since = {};
    return since.elapsed() > kForcedPatience;
  });
  Collected collected = co_await collect_results(context.store.measurements, step.id, worker);
  if (!request.output.empty() && !collected.reply.is_output_masked) {
    if (context.must_stop())
      collected.reply.problem = "its results were not read in time: " +
                                (context.is_cancelled() ? "the run was cancelled" : context.overdue_reason());
    collected.reply.warnings.push_back("its files could not be checked for secrets, so they stay in " +
                                       request.output.string());
  }
  co_return collected;
}

}  // namespace

void enter_environment(const RunContext& context, const PlannedTask& task, const Environment& environment,
                       Phase& phase) {
  phase.variables =
      context.sweep_variables(task.config, context.caches_of(task), context.spec.job(task.job).vars);
  if (const auto draw = draw_of(context, task, {})) enter_draw(*draw, phase.variables);
  activate(environment, phase.variables);
  phase.prelude = context.reveal(activation_script(environment, context.spec.recipe_of(task.config)));
  phase.image = environment.image;
  phase.workdir = working_directory(environment, context.spec.recipe_of(task.config));
  phase.grace = std::min(context.spec.job(task.job).grace, context.host.settings().longest_grace);
}

BegunStep begin_attempt(const RunContext& context, const TaskRow& task, const ReadyEnvironment& ready,
                        StepId service) {
  StepRow step = new_step(context, StepKind::kAttempt, task_title(context.spec, task.plan));
  step.config = task.plan.config;
  step.job = task.plan.job;
  context.store.transact([&] {
    step.id = context.store.steps.add(step);
    context.store.tasks.begin_attempt(step.id, task.id, ready.row);
  });
  StepSpec spec{.phases = phases_of(context, task, ready.environment, step)};
  spec.output_folder = context.host.layout.output(context.user().uid, step.run, step.id);
  spec.answers_folder = context.host.layout.answers(context.user().uid, step.run, step.id);
  spec.caches = context.caches_of(task.plan);
  spec.draw = draw_of(context, task.plan, ready.environment.built_caches).value_or(DrawSpec());
  const JobSpec& job = context.spec.job(task.plan.job);
  // A new service is as cold as empty caches.
  if (job.warmup > 0)
    spec.warm_mark = spec.caches / "warm" / job.name /
                     (std::to_string(task.plan.cell) + (service == 0 ? "" : formatted("-{}", service)));
  spec.extraction = extraction_of(job, false);
  spec.harnesses = job.harnesses;
  if (context.spec.purpose.compares_printed()) spec.printed_limit = kMiB;
  // One more byte shows that it has passed the limit.
  if (names_printed_answer(job.answers)) spec.printed_limit = kMaxTextAnswerSize + 1;
  if (service != 0) spec.service = context.host.layout.step(step.run, service);
  return {step, std::move(spec)};
}

void withdraw_attempt(const RunContext& context, const StepRow& step) {
  context.store.transact([&] {
    context.store.tasks.withdraw_attempt(step.id, context.store.tasks.open_attempt(step.id).task.id);
    context.store.steps.remove(step.id);
  });
}

Async<> conclude_attempt(const RunContext& context, StepRow step, AttemptEnd end) {
  const OpenAttempt attempt = context.store.tasks.open_attempt(step.id);
  // Half-written arrays would pass for wrong ones.
  if (end.record && end.record->has_unsynced_answers && !context.spec.spans_hosts() &&
      !is_of_this_boot(context, step))
    end.record.reset();
  Collected collected = co_await collect_attempt(context, step, attempt, end);
  if (collected.reply.environment_damaged || collected.reply.environment_has_litter) context.caches.doubt();
  if (collected.reply.environment_damaged && end.record && end.on_damage)
    end.on_damage(attempt.environment_key, *end.record);
  store_attempt(context, step, attempt, end, std::move(collected));
}

Async<> tidy_after_search(const RunContext& context, OpenAttempt last, AttemptEnd end) {
  const CollectRequest request{.cache = context.host.layout.cache(context.user().uid),
                               .environment_key = end.does_service_go_on ? "" : last.environment_key,
                               .since_ns = end.record.value().started_ns,
                               .is_environment_in_use = end.is_environment_in_use,
                               .spent_caches = spent_caches(context, last.task),
                               .draw = draw_of(context, last.task.plan, {}),
                               .has_measured = true};
  if (request.environment_key.empty() && request.spent_caches.empty()) co_return;
  const CollectReply reply = co_await context.worker_for(request).answer();
  if (reply.environment_damaged || reply.environment_has_litter) context.caches.doubt();
  for (const std::string& warning : reply.warnings)
    context.warn(task_title(context.spec, last.task.plan) + ": " + context.conceal(warning));
}

std::string with_position(const RunContext& context, const std::string& text) {
  const RunRow now = context.store.runs.get(context.run.id);
  return formatted("[{}/{}] {}", now.tasks_done + 1, now.tasks_total, text);
}

}  // namespace sweepd
