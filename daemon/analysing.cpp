#include "daemon/analysing.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/workers.hpp"

namespace sweepd {

Async<Json> analyse(const Daemon& daemon, Operation operation, AnalysisRequest request) {
  request.database = daemon.layout.database();
  const WorkerCall call{own_identity(), operation, request, Seconds(600)};
  co_return co_await call_worker(daemon, call);
}

Async<Scored> compute_scores(const Daemon& daemon, RunId run, ScoreSpec score, Identity user, Path checkout) {
  AnalysisRequest request{.run = run, .score = score};
  if (score.method == ScoreMethod::kTorchBenchV1 || score.method == ScoreMethod::kTorchBenchV2) {
    const Json files{{"score", score}, {"checkout", checkout}};
    const WorkerCall reading{user, Operation::kReadReference, files, Seconds(300)};
    const Json reference = co_await call_worker(daemon, reading);
    request.reference = reference.get<TorchBenchReference>();
  }
  const Json scores = co_await analyse(daemon, Operation::kScore, request);
  Scored scored{dump_json(scores), dump_json(request.reference)};
  co_return scored;
}

Async<> score_finished_run(const RunContext& context, Path checkout) {
  if (!context.spec.score || context.is_cancelled()) co_return;
  try {
    const Scored scored = co_await compute_scores(context.daemon, context.run.id, *context.spec.score,
                                                  context.user(), checkout);
    context.store.scores.save(context.run.id, context.spec.score->method, scored.scores, scored.reference);
    for (const Json& score : parse_json(scored.scores)) {
      if (score.contains("error"))
        context.warn(formatted("{} has no score: {}", score.value("config", ""), score.value("error", "")));
    }
  } catch (const Error& error) {
    context.warn(formatted("cannot score the run: {}", error.what()));
  }
}

Async<bool> plan_more_rounds(const RunContext& context) {
  const RunRow run = context.store.runs.get(context.run.id);
  if (!context.spec.is_adaptive() || !run.reason.empty()) co_return false;
  const AnalysisRequest request{.run = run.id};
  const Json look = co_await analyse(context.daemon, Operation::kLook, request);
  const PlanProgress progress{.tasks_planned = static_cast<std::size_t>(run.tasks_total),
                              .unsettled = look.at("unsettled"),
                              .rounds_done = look.at("rounds_done"),
                              .next_look = look.at("next_look")};
  const std::vector<PlannedTask> batch = plan_next_batch(context.spec, progress);
  if (batch.empty() || context.must_stop()) co_return false;
  Strings configs;
  for (const auto& [config, block] : progress.unsettled) configs.push_back(config);
  context.store.transact([&] {
    context.store.tasks.add(run.id, context.spec, batch);
    context.report(formatted("not settled after round {}: {}; going on to round {}", progress.rounds_done,
                             join_some(configs, 5), progress.next_look));
  });
  co_return true;
}

}  // namespace sweepd
