#include "daemon/answers/feature.hpp"
#include "daemon/answers/messages.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/run/extension.hpp"

namespace sweepd {
namespace {

Async<> clear_shelves(const RunContext& context, std::set<std::string> kept, RunId outdated = 0) {
  const StateLayout& layout = context.host.layout;
  ClearShelves request{layout.shelf(context.user().uid, context.run.id), std::move(kept)};
  if (outdated != 0) request.outdated = layout.accepted(context.user().uid, outdated);
  try {
    co_await context.worker_for(request).answer();
  } catch (const Error& error) {
    context.warn_once(formatted("cannot remove the answers that have been judged: {}", error.what()));
  }
}

/// It queues nothing. Before each look of a bisection, it gives the new launches' answers their figures.
class ProbeMarker : public Planner {
 public:
  explicit ProbeMarker(const RunContext& context) : context_(context) {}

  Async<bool> plan_more() override {
    ProbeMarks marked;
    if (!context_.spec.purpose.get<BisectSpec>().answers.empty()) {
      const MarkProbes request{{{context_.host.layout.database()}, context_.run.id}};
      marked = co_await call_worker(request);
    }
    context_.store.transact([&] {
      for (const auto& [attempt, mark] : marked.marks) context_.store.measurements.add(attempt, {mark});
    });
    if (context_.store.answers.any_of_run(context_.run.id)) co_await clear_shelves(context_, marked.kept);
    co_return false;
  }

  [[nodiscard]] bool may_be_cut_short() const override { return true; }

 private:
  const RunContext& context_;
};

/// A run is concluded between its last launch and the next run's first, so nothing is measured meanwhile.
class AnswerJudging : public RunExtension {
 public:
  std::unique_ptr<Planner> planner_for(RunContext& context) override {
    return context.spec.purpose.as<BisectSpec>() != nullptr ? std::make_unique<ProbeMarker>(context)
                                                            : nullptr;
  }

  Async<> conclude(RunContext& context, RunEnding& /*ending*/) override {
    Store& store = context.store;
    // The files of a cancelled run wait for a retry, or for gc.
    if (context.is_cancelled() || !may_have_answers(context)) co_return;
    if (context.spec.purpose.as<BisectSpec>() != nullptr)
      co_return co_await clear_shelves(context, std::set<std::string>());
    if (!store.answers.verdicts(context.run)) co_await judge(context);
    const std::optional<RunAnswers> judged = store.answers.verdicts(context.run);
    if (judged) co_await clear_shelves(context, judged->kept_files, judged->replaced_run);
  }

 private:
  static Async<> judge(const RunContext& context) {
    Store& store = context.store;
    const JudgeAnswers request{{context.host.layout.database()}, context.run.id};
    Worker worker(own_identity(), request);
    worker.stop_when([&context] { return context.is_cancelled(); });
    AnswersJudgement judged;
    try {
      judged = co_await worker.answer();
    } catch (const Error& error) {
      if (error.fault() == Fault::kUnreachable) throw;
      if (!context.is_cancelled()) context.warn(formatted("cannot compare its answers: {}", error.what()));
      co_return;
    }
    store.transact([&] {
      store.answers.save_verdicts(context.run, judged.verdicts);
      if (judged.accepted) store.answers.save_accepted(context.run.id, judged.replaced_run, *judged.accepted);
      for (const std::string& warning : judged.warnings) context.warn_once(warning);
    });
  }

  /// A night that has left none may have lost those of its line.
  static bool may_have_answers(const RunContext& context) {
    Store& store = context.store;
    if (context.spec.purpose.traits().ignores_results) return false;
    if (store.answers.any_of_run(context.run.id)) return true;
    if (std::ranges::any_of(context.spec.jobs, [](const JobSpec& job) { return !job.answers.empty(); }))
      return true;
    return std::ranges::any_of(store.answers.accepting_runs(), [&](RunId other) {
      return is_same_sweep(context.run.sweep_identity(), store.runs.get(other).sweep_identity());
    });
  }
};

}  // namespace

void install_answers(Wiring& daemon) { daemon.extensions.add<AnswerJudging>(); }

}  // namespace sweepd
