#include <algorithm>

#include "daemon/explain/events.hpp"
#include "daemon/explain/explanation_views.hpp"
#include "daemon/explain/feature.hpp"
#include "daemon/explain/profiling_run.hpp"
#include "daemon/explain/subject.hpp"
#include "daemon/queue/past_build.hpp"
#include "daemon/queue/wiring.hpp"

namespace sweepd {
namespace {

ExplainOutputs outputs_of(const RunContext& context, const ExplainSpec& subject) {
  ExplainOutputs outputs;
  if (subject.seconds_before && subject.seconds_after)
    outputs.focus = {subject.series.benchmark, *subject.seconds_before, *subject.seconds_after};
  for (const TaskRow& task : context.store.tasks.with_output(context.run.id)) {
    if (task.plan.job != subject.series.job) continue;
    const Path output = context.host.layout.output(context.user().uid, context.run.id, task.attempt);
    if (task.state != TaskState::kSucceeded) {
      outputs.failed.push_back(output);
    } else if (task.plan.config == kBeforeConfig) {
      outputs.before.push_back(output);
    } else {
      outputs.after.push_back(output);
    }
  }
  return outputs;
}

/// The first that a task gave, since the rest were skipped for it.
std::string first_failure(const RunContext& context) {
  for (const TaskRow& task : context.store.tasks.list(context.run.id)) {
    if (task.state != TaskState::kSucceeded && task.state != TaskState::kSkipped)
      return formatted("the side {} {}: {}", task.plan.config,
                       task.state == TaskState::kEnvFailed ? "cannot be built again" : "failed", task.reason);
  }
  return "";
}

Async<> store_answer(const RunContext& context, ExplainSpec subject) {
  const RunId run = context.run.id;
  const ExplainOutputs outputs = outputs_of(context, subject);
  const CompareRuns comparing{{context.host.layout.database()}, run};
  std::string obstacle = first_failure(context);
  try {
    Explanation explanation;
    if (obstacle.empty() || !outputs.failed.empty())
      explanation = co_await context.worker_for(outputs).answer();
    if (!explanation.kind.empty()) {
      const ComparisonView profiled = co_await call_worker(comparing);
      const Text doubt = doubt_about(subject, profiled, explanation.after / explanation.before);
      if (doubt) explanation.warnings.insert(explanation.warnings.begin(), *doubt);
      append(explanation.notes, subject.notes);
      const ProfiledAnswer answer{explanation, !doubt};
      co_return context.store.explanations.save({run, subject.of_run, context.conceal(dump_json(answer))});
    }
  } catch (const Error& error) {
    if (error.fault() == Fault::kUnreachable || error.fault() == Fault::kNoSpace) throw;
    obstacle = context.conceal(error.what());
  }
  context.store.runs.replace_reason(run, obstacle.empty() ? "no launch of one side was profiled" : obstacle);
}

class Explaining : public RunExtension {
 public:
  Explaining(Store& store, RunQueue& queue) : store_(store), queue_(queue) {}

  void amend(Submission& submission, const Call& call) override {
    submission.spec.origin.wants_explanation =
        call.request.as<ExplainWish>().explain && submission.spec.purpose.explained_run() == 0;
  }

  Async<> conclude(RunContext& context, RunEnding& /*ending*/) override {
    if (context.is_cancelled()) co_return;
    if (const auto* subject = context.spec.purpose.as<ExplainSpec>())
      co_return co_await store_answer(context, *subject);
    if (!context.spec.origin.wants_explanation || !store_.explanations.about(context.run.id).empty())
      co_return;
    const SubjectWish wish{.only_regressions = true};
    try {
      const ExplainSpec subject = co_await choose_subject(store_, context.host.layout, context.run, wish);
      const RunSpec spec = profiling_spec(store_, context.host.layout, subject);
      store_.transact([&] { queue_.add_follow_up(context, spec, "", context.run.priority); });
    } catch (const Error& error) {
      if (error.fault() != Fault::kInput) throw;
      context.report(formatted("not explained: {}", error.what()));
    }
  }

 private:
  Store& store_;
  RunQueue& queue_;
};

class ExplanationsDescriber : public RunDescriber {
 public:
  explicit ExplanationsDescriber(Store& store) : store_(store) {}

  void describe_run(const RunRow& run, const RunSpec& /*spec*/, Sections& sections) override {
    sections.add(ExplanationsSection{explanation_views(store_, run.id)});
  }

 private:
  Store& store_;
};

/// Records which run a profiling run is about, and gives it the locks of the two builds.
void prepare_profiling(Store& store, const RunQueued& queued) {
  if (queued.spec.purpose.explained_run() == 0) return;
  const auto& subject = queued.spec.purpose.get<ExplainSpec>();
  store.explanations.save({queued.run, subject.of_run});
  for (const auto& [build, name] :
       {std::pair(subject.before, kBeforeConfig), std::pair(subject.after, kAfterConfig)}) {
    for (const EnvironmentRow& lock : PastBuild(store, build.run, build.config).locks_as(name))
      store.environments.save(queued.run, lock);
  }
}

void announce_explanation(Store& store, const Events& events, RunId ended) {
  for (const ExplanationRow& row : store.explanations.about(ended)) {
    if (row.run == ended) events.emit(RunExplained{row.of_run});
  }
}

/// For record.bash, which may have to fetch a profiler. Under other names, so that the job stays as it was.
Variables settings_to_fetch_with(const Variables& environment) {
  Variables settings;
  for (const auto& [name, value] : select_secrets(environment, {}).installer_settings) {
    if (name != "SSH_AUTH_SOCK" && secrets_in(Variables{{name, value}}).masks().empty())
      settings["SWEEPD_FETCH_" + name] = value;
  }
  return settings;
}

Async<RunView> answer_explain(const ExplainRun& request, const Call& call, Store& store,
                              const StateLayout& layout, RunQueue& queue) {
  NewRun run = new_run_of(request, call);
  const RunRow source = find_run(store, request.run);
  // For a member of its team, it runs as its owner, and with nothing of the caller's.
  const bool is_for_owner = !call.is_owner_of(source) && call.is_in_group(store.runs.spec(source.id).team);
  if (is_for_owner) {
    require_no_passed_variables("profile", source, store.runs.spec(source.id));
    // Those names are the owner's, and stand for their other runs too.
    if (run.key || run.group)
      fail(Fault::kDenied, "it would run as {}, so only they may give it a --key or a --group",
           source.submitter.name);
    run.submitter = source.submitter;
  } else {
    find_run_to("profile", store, request.run, call);
  }
  const Variables environment = is_for_owner ? Variables() : request.environment;
  if (auto earlier = queue.find_repeat(run, call)) co_return std::move(*earlier);
  if (!has_ended(source.state))
    fail(Fault::kInput, "run {} is still {}; wait for it", source.id, name_of(source.state));
  const SubjectWish wish{request.config, request.benchmark};
  const ExplainSpec subject = co_await choose_subject(store, layout, source, wish);
  Submission submission{profiling_spec(store, layout, subject)};
  submission.passwords = co_await queue.read_passwords(run.submitter.identity, submission.spec, environment);
  submission.shell = shell_of(layout, source, run.submitter.identity.uid);
  overlay(submission.shell, settings_to_fetch_with(environment));
  prefer_devices_in(environment, submission.spec);
  queue.vet(submission, call);
  co_return co_await queue.add(run, submission, call);
}

}  // namespace

void install_explain(Wiring& daemon) {
  Store& store = daemon.store;
  Events& events = daemon.events;
  daemon.extensions.add<Explaining>(store, daemon.queue);
  daemon.describers.add<ExplanationsDescriber>(store);
  events.on<RunQueued>([&store](const RunQueued& event) { prepare_profiling(store, event); });
  events.on<RunEnded>(
      [&store, &events](const RunEnded& event) { announce_explanation(store, events, event.run); });
  daemon.commands.add(Lane::kSubmissions, answer_explain, daemon.store, daemon.host.layout, daemon.queue);
}

}  // namespace sweepd
