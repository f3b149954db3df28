#include "base/error.hpp"
#include "base/identity.hpp"
#include "base/text.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/run/extension.hpp"
#include "daemon/run/run_context.hpp"
#include "daemon/score/events.hpp"
#include "daemon/score/feature.hpp"
#include "daemon/score/messages.hpp"
#include "db/database.hpp"
#include "db/run_store.hpp"
#include "db/score_store.hpp"
#include "db/store.hpp"
#include "results/scores/torchbench_score.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {
namespace {

struct Scored {
  std::vector<ScoreView> scores;
  TorchBenchReference reference;

  void save(ScoreStore& store, RunId run, ScoreMethod method) const {
    store.save(run, method, dump_json(scores), dump_json(reference));
  }
};

/// `user` reads the reference, from `checkout` unless `score` names files.
Async<Scored> compute_scores(const StateLayout& layout, RunId run, ScoreSpec score, Identity user,
                             Path checkout) {
  ScoreRun request{{layout.database()}, run, score};
  const ReadReference reading{score, checkout};
  if (score.method == ScoreMethod::kTorchBenchV1 || score.method == ScoreMethod::kTorchBenchV2)
    request.reference = co_await call_worker(user, reading);
  Scored scored{.reference = request.reference};
  scored.scores = co_await call_worker(request);
  co_return scored;
}

class Scoring : public RunExtension {
 public:
  explicit Scoring(ScoreStore& scores) : scores_(scores) {}

  Async<> conclude(RunContext& context, RunEnding& ending) override {
    if (!context.spec.score || context.is_cancelled()) co_return;
    const ScoreSpec& wanted = *context.spec.score;
    try {
      const Scored scored = co_await compute_scores(context.host.layout, context.run.id, wanted,
                                                    context.user(), ending.checkout);
      scored.save(scores_, context.run.id, wanted.method);
      for (const ScoreView& score : scored.scores) {
        if (score.error) context.warn(formatted("{} has no score: {}", score.config, *score.error));
      }
    } catch (const Error& error) {
      context.warn(formatted("cannot score the run: {}", error.what()));
    }
  }

 private:
  ScoreStore& scores_;
};

class ScoresDescriber : public RunDescriber {
 public:
  explicit ScoresDescriber(ScoreStore& scores) : scores_(scores) {}

  void describe_run(const RunRow& run, const RunSpec& /*spec*/, Sections& sections) override {
    ScoresSection section;
    for (const auto& [method, scores] : scores_.of_run(run.id))
      parse_json(scores).get_to(section.scores[std::string(name_of(method))]);
    sections.add(section);
  }

 private:
  ScoreStore& scores_;
};

ScoreSpec score_asked_for(const AskScore& request, const RunSpec& spec) {
  ScoreSpec score = spec.score.value_or(ScoreSpec());
  if (request.method) {
    const auto method = from_name<ScoreMethod>(*request.method);
    const auto names = names_of(ScoreMethod());
    if (!method)
      fail(Fault::kInput, "there is no method '{}'; {}", one_line(*request.method, 40),
           suggest(*request.method, {names.begin(), names.end()}));
    if (*method != score.method) score = {.method = *method};
  } else if (!spec.score && request.reference) {
    score.method = ScoreMethod::kTorchBenchV1;
  } else if (!spec.score && spec.configs.size() == 1) {
    score.method = ScoreMethod::kPassRate;  // One config has no baseline, but may have test reports.
  }
  if (request.reference) score.reference = *request.reference;
  if (request.models) score.models = *request.models;
  return score;
}

Async<RunScores> answer_score(const AskScore& request, const Call& call, Store& store,
                              const StateLayout& layout, const Events& events) {
  const RunRow run = find_run(store, request.run);
  const RunSpec spec = store.runs.spec(run.id);
  const ScoreSpec score = score_asked_for(request, spec);
  RunScores reply{run.id, score.method};
  const auto stored = store.scores.of_run(run.id);
  if (stored.contains(score.method) && !request.reference && !request.models) {
    parse_json(stored.at(score.method)).get_to(reply.scores);
    co_return reply;
  }
  const Path checkout = Path("/") / request.directory;
  const Identity user = call.submitter().identity;
  const Scored scored = co_await compute_scores(layout, run.id, score, user, checkout);
  reply.scores = scored.scores;
  const bool has_any =
      std::any_of(reply.scores.begin(), reply.scores.end(), [](const ScoreView& one) { return !one.error; });
  if (!spec.score && !request.method && score.method == ScoreMethod::kPassRate && !has_any)
    fail(Fault::kInput,
         "run {} has one config, so there is no baseline to score it against; choose a --method", run.id);
  if (has_any && call.may_change(run) && has_ended(run.state) && store.runs.get(run.id).epoch == run.epoch)
    store.transact([&] {
      scored.save(store.scores, run.id, score.method);
      events.emit(RunScored{run.id});
    });
  co_return reply;
}

}  // namespace

void install_score(Wiring& daemon) {
  ScoreStore& scores = daemon.store.scores;
  daemon.extensions.add<Scoring>(scores);
  daemon.describers.add<ScoresDescriber>(scores);
  daemon.events.on<RunRetried>([&scores](const RunRetried& event) { scores.clear(event.run); });
  daemon.commands.add(Lane::kReports, answer_score, daemon.store, daemon.host.layout, daemon.events);
}

}  // namespace sweepd
