#include "base/error.hpp"
#include "base/identity.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/analysis/messages.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/compare/adaptive_planner.hpp"
#include "daemon/compare/feature.hpp"
#include "daemon/compare/messages.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/run/extension.hpp"
#include "daemon/run/planner.hpp"
#include "daemon/run/run_context.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {
namespace {

class Comparing : public RunExtension {
 public:
  void amend(Submission& submission, const Call& call) override {
    RunSpec& spec = submission.spec;
    const auto options = call.request.as<GateOptions>();
    spec.origin.fail_on_regression = options.fail_on_regression;
    spec.origin.allow_undecided = options.allow_undecided;
    if (const auto max_loss = max_loss_of(call.request.as<AskedMaxLoss>().max_loss)) spec.max_loss = max_loss;
  }

  std::unique_ptr<Planner> planner_for(RunContext& context) override {
    return context.spec.is_adaptive() ? make_adaptive_planner(context, looks_) : nullptr;
  }

  Async<> conclude(RunContext& context, RunEnding& /*ending*/) override {
    const auto has_names = [](const JobSpec& job) { return job.rules.names_anything(); };
    if (context.is_cancelled() || std::ranges::none_of(context.spec.jobs, has_names)) co_return;
    const CheckRules request{{context.host.layout.database()}, context.run.id};
    try {
      const Strings warnings = co_await call_worker(request);
      for (const std::string& warning : warnings) context.warn_once(warning);
    } catch (const Error& error) {
      context.warn(formatted("cannot check the jobs' names for metrics: {}", error.what()));
    }
  }

  [[nodiscard]] const LastLooks& looks() const { return looks_; }

 private:
  LastLooks looks_;
};

class RoundsDescriber : public RunDescriber {
 public:
  RoundsDescriber(TaskStore& tasks, const LastLooks& looks) : tasks_(tasks), looks_(looks) {}

  void describe_run(const RunRow& /*run*/, const RunSpec& spec, Sections& sections) override {
    sections.add(GateOptions{spec.origin.fail_on_regression, spec.origin.allow_undecided});
  }

  void describe_progress(Progress& progress) override {
    const auto found = looks_.find(progress.id);
    if (found == looks_.end()) return;
    const LastLook& look = found->second;
    if (look.verdicts) progress.verdicts = *look.verdicts;
    const std::optional<Seconds> typical = tasks_.typical_duration(progress.id);
    if (progress.time_left && typical && look.most_tasks > progress.tasks_total)
      progress.most_time_left = *progress.time_left + *typical * (look.most_tasks - progress.tasks_total);
  }

 private:
  TaskStore& tasks_;
  const LastLooks& looks_;
};

Async<Encoded<ComparisonView>> answer_compare(const AskComparison& asked, const Call& /*call*/, Store& store,
                                              const StateLayout& layout) {
  const RunRow run = find_run(store, asked.run);
  CompareRuns request{{layout.database()},
                      run.id,
                      std::nullopt,
                      asked.baseline.value_or(""),
                      min_effect_of(asked.min_effect)};
  if (asked.baseline_run) request.baseline_run = find_run(store, *asked.baseline_run).id;
  request.metrics = asked.metric;
  request.max_loss = max_loss_of(asked.max_loss);
  request.with_past = !request.baseline_run && request.baseline.empty();
  if (request.baseline_run == run.id)
    fail(Fault::kInput, "both are run {}; name it once to compare its configs", run.id);
  return Worker(own_identity(), request).encoded_answer();
}

Async<Encoded<AskGate::Reply>> answer_gate(const AskGate& asked, const Call& /*call*/, Store& store,
                                           const StateLayout& layout) {
  JudgeGate request{{{layout.database()}, find_run(store, asked.run).id}};
  request.with_past = true;
  return Worker(own_identity(), request).encoded_answer();
}

Async<Encoded<RankingsView>> answer_rank(const AskRankings& asked, const Call& /*call*/, Store& store,
                                         const StateLayout& layout) {
  const RankSettings request{{layout.database()},
                             find_run(store, asked.run).id,
                             asked.along,
                             min_effect_of(asked.min_effect),
                             asked.metric};
  return Worker(own_identity(), request).encoded_answer();
}

}  // namespace

void install_compare(Wiring& daemon) {
  const Comparing& comparing = daemon.extensions.add<Comparing>();
  daemon.describers.add<RoundsDescriber>(daemon.store.tasks, comparing.looks());
  daemon.commands.add(Lane::kReports, answer_compare, daemon.store, daemon.host.layout);
  daemon.commands.add(Lane::kReports, answer_gate, daemon.store, daemon.host.layout);
  daemon.commands.add(Lane::kReports, answer_rank, daemon.store, daemon.host.layout);
}

}  // namespace sweepd
