#include <algorithm>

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
  for (const TaskRow& task : context.store.tasks.with_output(context.run.id)) {
    if (task.plan.job != subject.job) continue;
    auto& side = task.plan.config == kBeforeConfig ? outputs.before : outputs.after;
    (task.state == TaskState::kSucceeded ? side : outputs.failed)
        .push_back(context.host.layout.output(context.user().uid, context.run.id, task.attempt));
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
  Explaining(Store& store, RunQueue& queue, const RunExtensions& extensions)
      : store_(store), queue_(queue), extensions_(extensions) {}

  void amend(Submission& submission, const Call& call) override {
    submission.spec.wants_explanation = call.request.as<ExplainWish>().explain && !submission.spec.explain;
  }

  void on_queued(RunId run, const RunSpec& spec) override {
    if (!spec.explain) return;
    store_.explanations.save({run, spec.explain->of_run});
    for (const auto& [build, name] :
         {std::pair(spec.explain->before, kBeforeConfig), std::pair(spec.explain->after, kAfterConfig)}) {
      for (const EnvironmentRow& lock : PastBuild(store_, build.run, build.config).locks_as(name))
        store_.environments.save(run, lock);
    }
  }

  Async<> conclude(RunContext& context, RunEnding& /*ending*/) override {
    if (context.is_cancelled()) co_return;
    if (context.spec.explain) co_return co_await store_answer(context, *context.spec.explain);
    if (!context.spec.wants_explanation || !store_.explanations.about(context.run.id).empty()) co_return;
    const SubjectWish wish{.only_regressions = true};
    try {
      const ExplainSpec subject = co_await choose_subject(store_, context.host.layout, context.run, wish);
      const RunSpec spec = profiling_spec(store_, context.host.layout, subject);
      store_.transact([&] { queue_.add_follow_up(context, spec); });
    } catch (const Error& error) {
      if (error.fault() != Fault::kInput) throw;
      context.report(formatted("not explained: {}", error.what()));
    }
  }

  void on_ended(RunId run) override {
    for (const ExplanationRow& row : store_.explanations.about(run)) {
      if (row.run != run) continue;
      for (const auto& extension : extensions_) extension->on_explained(row.of_run);
    }
  }

  void describe_run(const RunRow& run, const RunSpec& /*spec*/, Sections& sections) override {
    sections.add(ExplanationsSection{explanation_views(store_, run.id)});
  }

 private:
  Store& store_;
  RunQueue& queue_;
  const RunExtensions& extensions_;
};

Async<RunView> answer_explain(const ExplainRun& request, const Call& call, Store& store,
                              const StateLayout& layout, RunQueue& queue) {
  const NewRun run = new_run_of(request, call);
  if (auto earlier = queue.find_repeat(run, call)) co_return std::move(*earlier);
  const RunRow source = find_run_to("profile", store, request.run, call);
  if (!has_ended(source.state))
    fail(Fault::kInput, "run {} is still {}; wait for it", source.id, name_of(source.state));
  const SubjectWish wish{request.config, request.benchmark};
  const ExplainSpec subject = co_await choose_subject(store, layout, source, wish);
  Submission submission{profiling_spec(store, layout, subject)};
  submission.passwords =
      co_await queue.read_passwords(run.submitter.identity, submission.spec, request.environment);
  prefer_devices_in(request.environment, submission.spec);
  queue.vet(submission, call);
  co_return co_await queue.add(run, submission, call);
}

}  // namespace

void install_explain(Wiring& daemon) {
  daemon.extensions.add<Explaining>(daemon.store, daemon.queue, daemon.extensions);
  daemon.commands.add(Lane::kSubmissions, answer_explain, daemon.store, daemon.host.layout, daemon.queue);
}

}  // namespace sweepd
