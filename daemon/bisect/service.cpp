#include "base/error.hpp"
#include "base/identity.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysis/messages.hpp"
#include "daemon/api/run_secrets.hpp"
#include "daemon/api/views.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/bisect/between_configs.hpp"
#include "daemon/bisect/bisection_text.hpp"
#include "daemon/bisect/feature.hpp"
#include "daemon/bisect/messages.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/queue/past_build.hpp"
#include "daemon/queue/run_queue.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/run/extension.hpp"
#include "daemon/run/planner.hpp"
#include "daemon/run/run_context.hpp"
#include "db/bisection_store.hpp"
#include "db/database.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"
#include "sweeps/plan/bisect/evidence.hpp"
#include "sweeps/plan/plan.hpp"
#include "sweeps/spec/bisect_spec.hpp"
#include "sweeps/spec/derived_runs.hpp"
#include "sweeps/spec/recipe.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {
namespace {

bool is_bisection(const RunSpec& spec) { return spec.purpose.as<BisectSpec>() != nullptr; }

void store_conclusion(const RunContext& context, const BisectionReply& reply) {
  BisectionRow row = context.store.bisections.get(context.run.id);
  row = {row.probes, "", reply.result, reply.report};
  context.store.transact([&] {
    context.store.bisections.save(context.run.id, row);
    if (!reply.failure.empty()) context.store.runs.set_reason(context.run.id, reply.failure);
  });
}

void queue_probes(RunContext& context, const BisectionReply& reply) {
  Store& store = context.store;
  RunSpec& spec = context.spec;
  BisectionRow row = store.bisections.get(context.run.id);
  store.transact([&] {
    if (std::exchange(row.progress, reply.progress) != reply.progress) context.report(reply.progress);
    for (const Probe& probe : reply.next) {
      const Config config = config_for_point(spec.purpose.get<BisectSpec>(), probe.point);
      const bool is_new = std::none_of(spec.configs.begin(), spec.configs.end(),
                                       [&](const Config& known) { return known.name == config.name; });
      if (is_new) spec.configs.push_back(config);
      spec.baseline = spec.configs.front().name;
      row.probes.push_back(probe);
      // Or the luck of one tuning would be confirmed again and again.
      if (!probe.partner.empty()) spec.fresh_rounds.insert(static_cast<int>(row.probes.size()));
      if (is_new || !probe.partner.empty()) store.runs.replace_spec(context.run.id, spec);
      store.tasks.add(context.run.id, spec,
                      plan_launch(spec, config.name, static_cast<int>(row.probes.size())));
    }
    store.bisections.save(context.run.id, row);
  });
}

Async<BisectionReply> ask_search(const RunContext& context, bool is_last_look) {
  return call_worker(
      AdvanceBisection{{context.host.layout.database()}, context.run.id, is_last_look, context.time_spent()});
}

/// Queues the launches that the search wants next, and stores its result when it wants none.
class BisectionPlanner : public Planner {
 public:
  explicit BisectionPlanner(RunContext& context) : context_(context) {}

  Async<bool> plan_more() override {
    if (!context_.store.bisections.get(context_.run.id).result.empty()) co_return false;
    const BisectionReply reply = co_await ask_search(context_, false);
    if (reply.next.empty()) {
      store_conclusion(context_, reply);
      co_return false;
    }
    queue_probes(context_, reply);
    co_return true;
  }

  [[nodiscard]] bool may_be_cut_short() const override { return true; }
  [[nodiscard]] bool needs_one_host() const override { return true; }

 private:
  RunContext& context_;
};

class Bisecting : public RunExtension {
 public:
  explicit Bisecting(BisectionStore& bisections) : bisections_(bisections) {}

  std::unique_ptr<Planner> planner_for(RunContext& context) override {
    return is_bisection(context.spec) ? std::make_unique<BisectionPlanner>(context) : nullptr;
  }

  Async<> conclude(RunContext& context, RunEnding& ending) override {
    if (!is_bisection(context.spec)) co_return;
    ending.is_published = true;
    if (!bisections_.get(context.run.id).result.empty()) co_return;
    const BisectionReply reply = co_await ask_search(context, true);
    store_conclusion(context, reply);
  }

  Async<> publish(RunContext& context, const RunEnding& ending) override {
    if (!is_bisection(context.spec)) co_return;
    const RunRow& run = context.run;
    const BisectionRow row = bisections_.get(run.id);
    const BisectionFiles files{context.spec.purpose.get<BisectSpec>().directory,
                               run.label,
                               formatted("run {}, {}.{}\n", run.id, context.spec.seed, run.epoch),
                               row.result,
                               row.report,
                               context.spec.origin.ci.url,
                               ending.files,
                               context.is_cancelled()};
    try {
      co_await context.worker_for(files).answer();
    } catch (const Error& error) {
      context.warn(formatted("cannot write the result ({}); 'sweepctl status {} --json' has it", error.what(),
                             run.id));
    }
  }

 private:
  BisectionStore& bisections_;
};

class BisectionDescriber : public RunDescriber {
 public:
  BisectionDescriber(RunStore& runs, BisectionStore& bisections) : runs_(runs), bisections_(bisections) {}

  void describe_run(const RunRow& run, const RunSpec& spec, Sections& sections) override {
    if (!is_bisection(spec)) return;
    const BisectionRow row = bisections_.get(run.id);
    sections.add(BisectionSection{BisectionSection::State{
        unless_empty(row.progress), unless_empty(row.result), unless_empty(row.report)}});
  }

  void describe_progress(Progress& progress) override {
    const std::string search = bisections_.get(progress.id).progress;
    if (search.empty()) return;
    progress.activity = progress.activity ? *progress.activity + "; " + search : search;
    progress.time_left.reset();
  }

  std::optional<RunFindings> findings_of(const RunRow& run) override {
    if (!is_bisection(runs_.spec(run.id))) return std::nullopt;
    const BisectionRow row = bisections_.get(run.id);
    if (row.result.empty()) return RunFindings{.answer = "The search has not ended."};
    const Json stored = parse_json(row.result);
    const auto result = stored.get<BisectionResult>();
    return RunFindings{true,
                       result.outcome == SearchOutcome::kFound,
                       formatted("Bisection of {}: a change up to {}", run.sweep, result.end_version),
                       bisection_answer(result),
                       row.report,
                       stored};
  }

 private:
  RunStore& runs_;
  BisectionStore& bisections_;
};

/// A retry keeps the launches, and searches on from them.
void forget_conclusion(Store& store, RunId run) {
  if (is_bisection(store.runs.spec(run))) store.bisections.save(run, {store.bisections.get(run).probes});
}

/// Gives a search the locks of the ends that another run has built, so that it uses those environments.
void take_over_builds(Store& store, const RunQueued& queued) {
  const auto* search = queued.spec.purpose.as<BisectSpec>();
  if (search == nullptr) return;
  for (const auto& [commit, build] : search->builds) {
    for (const EnvironmentRow& lock :
         PastBuild(store, build.run, build.config).locks_as(config_name_for(*search, commit)))
      store.environments.save(queued.run, lock);
  }
}

Async<RunView> answer_bisect(const BisectCommits& request, const Call& call, RunQueue& queue) {
  return queue.submit<ReadBisection>(request, call);
}

/// A search for where a failure began needs a start that works, or an end that does.
void require_sound_start(const std::vector<TaskRow>& tasks, const std::string& base) {
  const auto failed = std::ranges::find_if(tasks, [&](const TaskRow& task) {
    return task.plan.config == base && task.state == TaskState::kFailed;
  });
  if (failed != tasks.end() && std::ranges::count(tasks, TaskState::kSucceeded, &TaskRow::state) == 0)
    fail(Fault::kInput, "no launch of that run succeeded, and {} failed with '{}'; mend that first", base,
         one_line(failed->reason, 200));
}

/// Those of `config`, with what it printed for `ab`.
std::vector<JudgedAnswer> answers_between(Store& store, const RunRow& run, const std::string& base,
                                          const std::string& config) {
  if (const std::string baseline = store.runs.spec(run.id).baseline; base != baseline)
    fail(Fault::kInput, "the answers of run {} were compared with those of {}; name that config first",
         run.id, baseline);
  RunAnswers judged = store.answers.verdicts(run).value_or(RunAnswers());
  append(judged.against_baseline, judged.printed);
  std::erase_if(judged.against_baseline, [&](const JudgedAnswer& one) { return one.config != config; });
  return judged.against_baseline;
}

Async<RunView> bisect_between_configs(const BisectPackages& request, bool is_of_commits, const Call& call,
                                      Store& store, const StateLayout& layout, RunQueue& queue) {
  const NewRun run = new_run_of(request, call);
  const RunRow source = find_run_to("bisect", store, request.run, call);
  const auto threshold = parse_percentage(replace_all(request.threshold.value_or(""), "%", "") + "%");
  if (request.threshold && threshold.value_or(0) <= 0)
    fail(Fault::kInput, "--threshold must be a percentage above zero, such as 7");
  const CompareRuns comparing{{layout.database()}, source.id, std::nullopt, request.base};
  const ComparisonView comparison = co_await call_worker(comparing);
  if (request.base == request.config)
    fail(Fault::kInput, "both are the config {}, and so have the same packages and commit; name two",
         request.base);
  require_sound_start(store.tasks.list(source.id), request.base);
  const RunSpec spec = store.runs.spec(source.id);
  Submission submission;
  submission.passwords = co_await queue.read_passwords(run.submitter.identity, spec, request.environment);
  submission.shell = shell_of(layout, source, run.submitter.identity.uid);
  BisectSpec bisect = search_between(spec, request.base, request.config, comparison, request.tests,
                                     threshold ? std::optional(*threshold * 100) : std::nullopt);
  if (request.answers) aim_at_answers(bisect, answers_between(store, source, request.base, request.config));
  if (is_of_commits) {
    submission.warnings = aim_at_commits(bisect, store, source.id, comparison);
    RunSecrets secrets = select_secrets(request.environment, spec.pass_env);
    secrets.passwords = submission.passwords;
    const Strings warnings =
        co_await read_commits(bisect, spec.recipe, secrets, run.submitter.identity, layout);
    append(submission.warnings, warnings);
  } else {
    const Lock before = PastBuild(store, source.id, bisect.start).lock();
    aim_at_packages(bisect, spec.config(bisect.end), before, PastBuild(store, source.id, bisect.end).lock());
  }
  submission.spec = bisection_of(spec, std::move(bisect));
  submission.spec.sweep += is_of_commits ? "-commits" : "-packages";
  prefer_devices_in(request.environment, submission.spec);
  queue.vet(submission, call);
  co_return co_await queue.add(run, submission, call);
}

template <typename Asked>
Async<RunView> answer_between_configs(const Asked& request, const Call& call, Store& store,
                                      const StateLayout& layout, RunQueue& queue) {
  return bisect_between_configs(request, std::is_same_v<Asked, BisectBetweenConfigs>, call, store, layout,
                                queue);
}

}  // namespace

void install_bisect(Wiring& daemon) {
  daemon.extensions.add<Bisecting>(daemon.store.bisections);
  daemon.describers.add<BisectionDescriber>(daemon.store.runs, daemon.store.bisections);
  daemon.events.on<RunQueued>(
      [&store = daemon.store](const RunQueued& event) { take_over_builds(store, event); });
  daemon.events.on<RunRetried>(
      [&store = daemon.store](const RunRetried& event) { forget_conclusion(store, event.run); });
  daemon.commands.add(Lane::kSubmissions, answer_bisect, daemon.queue);
  daemon.commands.add(Lane::kSubmissions, answer_between_configs<BisectPackages>, daemon.store,
                      daemon.host.layout, daemon.queue);
  daemon.commands.add(Lane::kSubmissions, answer_between_configs<BisectBetweenConfigs>, daemon.store,
                      daemon.host.layout, daemon.queue);
}

}  // namespace sweepd
