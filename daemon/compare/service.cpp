#include "base/error.hpp"
#include "base/identity.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/compare/feature.hpp"
#include "daemon/compare/messages.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/run/extension.hpp"
#include "daemon/run/planner.hpp"
#include "daemon/run/run_context.hpp"
#include "daemon/run/sweep_lookup.hpp"
#include "daemon/run/wiring.hpp"
#include "daemon/run/worker_messages.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"
#include "sweeps/plan/plan.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/sweep_identity.hpp"

namespace sweepd {
namespace {

/// Adds rounds until the verdicts are settled.
class AdaptivePlanner : public Planner {
 public:
  explicit AdaptivePlanner(const RunContext& context) : context_(context) {}

  Async<bool> plan_more() override {
    const RunRow run = context_.store.runs.get(context_.run.id);
    const LookAtVerdicts look{{{context_.host.layout.database()}, run.id}};
    const Unsettled unsettled = co_await call_worker(look);
    const std::vector<PlannedTask> batch =
        plan_next_batch(context_.spec, {.tasks_planned = static_cast<std::size_t>(run.tasks_total),
                                        .unsettled = unsettled.configs,
                                        .rounds_done = unsettled.rounds_done,
                                        .next_look = unsettled.next_look});
    if (batch.empty() || context_.must_stop()) co_return false;
    Strings configs;
    for (const auto& [config, block] : unsettled.configs) configs.push_back(config);
    context_.store.transact([&] {
      context_.store.tasks.add(run.id, context_.spec, batch);
      context_.report(formatted("not settled after round {}: {}; going on to round {}", unsettled.rounds_done,
                                join_some(configs, 5), unsettled.next_look));
    });
    co_return true;
  }

 private:
  const RunContext& context_;
};

class Comparing : public RunExtension {
 public:
  void amend(Submission& submission, const Call& call) override {
    submission.spec.fail_on_regression = call.request.as<GateSection>().fail_on_regression;
  }

  std::unique_ptr<Planner> planner_for(RunContext& context) override {
    return context.spec.is_adaptive() ? std::make_unique<AdaptivePlanner>(context) : nullptr;
  }

  void describe_run(const RunRow& /*run*/, const RunSpec& spec, Sections& sections) override {
    sections.add(GateSection{spec.fail_on_regression});
  }
};

std::optional<double> min_effect_of(const Text& given) {
  if (!given) return std::nullopt;
  const auto fraction = parse_percentage(*given);
  if (!fraction) fail(Fault::kInput, "--min-effect must be a percentage with its sign, such as 1% or 0.5%");
  return fraction;
}

Async<Encoded<ComparisonView>> answer_compare(const AskComparison& asked, const Call& /*call*/, Store& store,
                                              const StateLayout& layout) {
  const RunRow run = find_run(store, asked.run);
  CompareRuns request{{layout.database()},
                      run.id,
                      std::nullopt,
                      asked.baseline.value_or(""),
                      min_effect_of(asked.min_effect)};
  if (asked.baseline_run) request.baseline_run = find_run(store, *asked.baseline_run).id;
  if (!request.baseline_run && request.baseline.empty()) request.baseline_run = store.runs.predecessor(run);
  if (request.baseline_run == run.id)
    fail(Fault::kInput, "both are run {}; name it once to compare its configs", run.id);
  return Worker(own_identity(), request).encoded_answer();
}

Async<Encoded<HistoryView>> answer_history(const AskHistory& asked, const Call& call, RunStore& runs,
                                           const StateLayout& layout) {
  constexpr std::int64_t kRunsByDefault = 100;
  constexpr std::int64_t kMostRuns = 10'000;
  const uid_t owner = asked.user ? user_id(*asked.user) : call.identity.uid;
  const ReadHistory request{
      {layout.database()},
      find_sweep(runs, asked, owner, asked.user.has_value())
          .value_or(SweepIdentity{asked.sweep.value_or(""), owner, asked.folder}),
      static_cast<int>(std::clamp<std::int64_t>(asked.limit.value_or(kRunsByDefault), 1, kMostRuns)),
      asked.config,
      asked.benchmark,
      min_effect_of(asked.min_effect)};
  return Worker(own_identity(), request).encoded_answer();
}

}  // namespace

void install_compare(Wiring& daemon) {
  daemon.extensions.add<Comparing>();
  daemon.commands.add(answer_compare, daemon.store, daemon.host.layout);
  daemon.commands.add(answer_history, daemon.store.runs, daemon.host.layout);
}

}  // namespace sweepd
