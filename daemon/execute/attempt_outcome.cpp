#include "daemon/execute/attempt_outcome.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/execute/attempt_rules.hpp"
#include "daemon/execute/goal_rules.hpp"
#include "daemon/execute/probes.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

void add_cost(Collected& collected, const JobSpec& job, Measurement cost) {
  cost.benchmark = job.name;
  cost.main =
      is_main_by_rules(job.rules.metrics, {.job = job.name, .benchmark = job.name, .metric = cost.metric})
          .value_or(cost.main);
  collected.measurements.push_back(std::move(cost));
}

void add_costs(Collected& collected, const JobSpec& job, const AttemptResult& result) {
  if (!result.wall_time) return;
  const bool is_all_there_is =
      !job.capacity && (!collected.reply.has_results || collected.reply.has_only_scores);
  add_cost(collected, job, {.metric = "wall_time", .value = *result.wall_time, .main = is_all_there_is});
  add_cost(collected, job,
           {.metric = "max_rss",
            .value = static_cast<double>(result.max_rss),
            .unit = "B",
            .main = is_all_there_is});
}

void add_gpu_costs(Collected& collected, const JobSpec& job, const GpuCosts& costs) {
  const auto add = [&](const char* metric, std::optional<double> value, const char* unit,
                       const char* variant) {
    if (value)
      add_cost(collected, job,
               {.metric = metric, .value = *value, .unit = unit, .main = false, .variant = variant});
  };
  add("gpu_energy", costs.energy, "J", costs.is_estimate ? "estimated" : "");
  add("gpu_peak_memory", costs.peak_memory, "B", "");
}

/// The first of the cells that share a service bears its start-up, so that it stays one series in any order.
void add_start_up(Collected& collected, const JobSpec& job, std::size_t cell, const ExitRecord& record) {
  if (record.start_up && cells_in_group(job, cell).front() == cell)
    add_cost(collected, job, {.metric = kStartUpMetric, .value = record.start_up->count(), .main = false});
}

std::string describe_result(const AttemptResult& result, bool runs_again) {
  return formatted("{}{}{}{}", name_of(result.state),
                   result.wall_time ? " in " + format_elapsed(Seconds(*result.wall_time)) : "",
                   result.reason.empty() || result.state == TaskState::kCancelled ? "" : ": " + result.reason,
                   runs_again ? "; it runs again" : "");
}

/// Also adds the attempt's costs to its measurements, and hides the secrets in what was said of it.
AttemptResult result_of(const RunContext& context, const TaskRow& task, const AttemptEnd& end,
                        Collected& collected) {
  const std::optional<ExitRecord>& record = end.record;
  const JobSpec& job = context.spec.job(task.plan.job);
  // Files such as profiles may lie among its results, and must not fail it.
  if (context.spec.purpose.traits().ignores_results)
    collected.reply = {.has_settings = collected.reply.has_settings,
                       .has_results = collected.reply.has_results,
                       .is_output_masked = collected.reply.is_output_masked};
  const std::string& problem =
      record && !record->output_problem.empty() ? record->output_problem : collected.reply.problem;
  AttemptResult result = judge_attempt(record, context.conceal(problem), context.is_cancelled());
  if (!record && !end.loss.empty()) result.reason = end.loss;
  result.busy_slots = end.busy_slots;
  result.has_output &= collected.reply.is_output_masked;
  append(result.warnings, collected.reply.warnings);
  for (std::string& warning : result.warnings) warning = context.conceal(warning);
  for (LeftOut& one : collected.reply.left_out) one.reason = context.conceal(one.reason);
  add_costs(collected, job, result);
  if (record) {
    add_start_up(collected, job, task.plan.cell, *record);
    add_gpu_costs(collected, job, record->gpu_costs);
  }
  return result;
}

/// Once the attempt's measurements are stored.
GoalRuling judge_goals(const RunContext& context, const StepRow& step, const OpenAttempt& attempt,
                       const AttemptEnd& end, const CollectReply& reply, const AttemptResult& result) {
  const JobSpec& job = context.spec.job(attempt.task.plan.job);
  if (!job.has_goals()) return {result};
  GoalReader reader(job);
  context.store.measurements.for_each(step.id, [&](const Measurement& one) { reader.add(one); });
  for (const LeftOut& one : reply.left_out) reader.add(one);
  // An old commit of a bisection need not give what today's does.
  const bool is_proven =
      !context.spec.purpose.traits().runs_whole_jobs || context.store.tasks.any_succeeded(step.run, job.name);
  const GoalAttempt judged{.id = step.id,
                           .reading = reader.reading(),
                           .search = attempt.search,
                           .was_served = end.record && end.record->start_up,
                           .is_job_proven = is_proven,
                           .has_retries_left = attempt.task.failures < job.retries,
                           .must_stop = context.must_stop()};
  GoalRuling ruling = rule_on_goals(job, judged, result);
  // A bisection needs only to tell commits apart, and the highest load will do for that.
  if (ruling.result.goals.is_search_in(SearchState::kHighestMeets) &&
      context.spec.purpose.traits().compares_across_rounds)
    ruling.result.goals.search.value().state = SearchState::kFound;
  return ruling;
}

void report_warnings(const RunContext& context, const StepRow& step, const AttemptEnd& end,
                     const CollectReply& reply, const AttemptResult& result) {
  for (const std::string& warning : result.warnings) context.warn(step.title + ": " + warning);
  for (const std::string& note : end.record ? end.record->host_notes : Strings()) context.warn_once(note);
  if (reply.has_lasting_draw)
    context.warn_once(
        formatted("job '{}' adds files to a checkout that tasks share side by side, so they are not "
                  "removed between rounds; if they hold a tuning, write them to $XDG_CACHE_HOME",
                  step.job));
}

}  // namespace

void store_attempt(const RunContext& context, const StepRow& step, const OpenAttempt& attempt,
                   const AttemptEnd& end, Collected collected) {
  Store& store = context.store;
  const TaskRow& task = attempt.task;
  const JobSpec& job = context.spec.job(task.plan.job);
  const AttemptResult ending = result_of(context, task, end, collected);
  const CollectReply& reply = collected.reply;
  store.transact([&] {
    store.measurements.add(step.id, collected.measurements);
    GoalRuling ruling = judge_goals(context, step, attempt, end, reply, ending);
    AttemptResult& result = ruling.result;
    const bool is_sound_probe = ruling.is_probe && result.state == TaskState::kSucceeded;
    const bool runs_again = is_sound_probe
                                ? result.goals.is_search_in(SearchState::kOpen)
                                : should_run_again(task, job, result, context.spec.machine.reruns) &&
                                      !context.must_stop() && ruling.fault.empty();
    if (result.state == TaskState::kDisturbed && !runs_again)
      result.reason =
          formatted("no valid samples in {}: {}", count_of(task.disturbed + 1, "attempt"), result.reason);

    const std::string news =
        is_sound_probe ? describe_probe(result.goals.search.value()) : describe_result(result, runs_again);
    context.report(with_position(context, step.title + ": " + news));
    report_warnings(context, step, end, reply, result);
    if (ruling.is_probe) {
      store_probe(store, job, result.goals.search.value());
    } else {
      store.measurements.add_left_out(step.id, reply.left_out);
    }
    store.answers.add(step.run, step.id, reply.answers_hash, reply.answers);
    if (reply.has_settings) store.settings.note_launch(step.run, job, task.cell.name, step.id);
    store.tasks.finish_attempt(step.id, task.id, result, runs_again);
    if (end.record && !end.record->telemetry.empty())
      store.machine.add_telemetry(step.id, dump_json(end.record->telemetry));
    store.steps.close(step.id);

    const bool has_failed = result.state != TaskState::kSucceeded && !runs_again && !job.best;
    if (!ruling.fault.empty()) {
      context.abandon(TaskState::kSkipped, ruling.fault);
      store.runs.set_reason(step.run, ruling.fault);
    } else if (has_failed && !context.spec.keep_going && !context.must_stop()) {
      context.abandon(TaskState::kSkipped, formatted("{} failed, and keep_going is false", step.title));
    }
  });
}

}  // namespace sweepd
