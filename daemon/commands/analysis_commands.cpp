#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysing.hpp"
#include "daemon/commands/commands.hpp"
#include "daemon/reporting.hpp"
#include "daemon/views.hpp"

namespace sweepd {
namespace {

std::optional<double> min_effect_of(const Request& request) {
  if (!request.has("min_effect")) return std::nullopt;
  const auto fraction = parse_percentage(request.text("min_effect"));
  if (!fraction) fail(Fault::kInput, "--min-effect must be a percentage with its sign, such as 1% or 0.5%");
  return fraction;
}

ScoreSpec score_asked_for(const Request& request, const RunSpec& spec) {
  ScoreSpec score = spec.score.value_or(ScoreSpec());
  if (request.has("method")) {
    const auto method = from_name<ScoreMethod>(request.text("method"));
    const auto names = names_of(ScoreMethod());
    if (!method)
      fail(Fault::kInput, "there is no method '{}'; {}", one_line(request.text("method"), 40),
           suggest(request.text("method"), {names.begin(), names.end()}));
    if (*method != score.method) score = {.method = *method};
  }
  if (request.has("reference")) score.reference = request.text("reference");
  if (request.has("models")) score.models = request.text("models");
  return score;
}

}  // namespace

Async<Json> handle_compare(const Call& call) {
  AnalysisRequest request{.run = call.run().id,
                          .baseline = call.request.text("baseline"),
                          .min_effect = min_effect_of(call.request)};
  if (call.request.has("baseline_run")) request.baseline_run = call.run("baseline_run").id;
  if (!request.baseline_run && request.baseline.empty())
    request.baseline_run = call.daemon.store.runs.predecessor(call.run());
  if (request.baseline_run == request.run)
    fail(Fault::kInput, "both are run {}; name it once to compare its configs", request.run);
  co_return co_await analyse(call.daemon, Operation::kCompare, request);
}

Async<Json> handle_score(const Call& call) {
  Store& store = call.daemon.store;
  const RunRow run = call.run();
  const RunSpec spec = store.runs.spec(run.id);
  ScoreSpec score = score_asked_for(call.request, spec);
  const bool is_default = !spec.score && !call.request.has("method");
  if (is_default && call.request.has("reference")) score.method = ScoreMethod::kTorchBenchV1;
  // One config has no baseline, but may have test reports.
  if (is_default && !call.request.has("reference") && spec.configs.size() == 1)
    score.method = ScoreMethod::kPassRate;
  Json reply{{"run", run.id}, {"method", score.method}};
  const auto stored = store.scores.of_run(run.id);
  if (stored.contains(score.method) && !call.request.has("reference") && !call.request.has("models")) {
    reply["scores"] = parse_json(stored.at(score.method));
    co_return reply;
  }
  const Path checkout = Path("/") / call.request.text("directory");
  const Scored scored =
      co_await compute_scores(call.daemon, run.id, score, call.submitter().identity, checkout);
  const Json scores = parse_json(scored.scores);
  const bool has_any =
      std::any_of(scores.begin(), scores.end(), [](const Json& one) { return !one.contains("error"); });
  if (is_default && score.method == ScoreMethod::kPassRate && !has_any)
    fail(Fault::kInput,
         "run {} has one config, so there is no baseline to score it against; choose a --method", run.id);
  const bool may_store = run.submitter.identity.uid == call.caller.identity.uid || call.is_administrator();
  if (has_any && may_store && has_ended(run.state) && store.runs.get(run.id).epoch == run.epoch)
    store.transact([&] {
      store.scores.save(run.id, score.method, scored.scores, scored.reference);
      store.outbox.mark_outdated(run.id);
    });
  reply["scores"] = scores;
  co_return reply;
}

Async<Json> handle_report(const Call& call) {
  const RunId run = call.run().id;
  const auto baseline_run =
      call.request.has("baseline_run") ? std::optional(call.run("baseline_run").id) : std::nullopt;
  if (baseline_run == run) fail(Fault::kInput, "both are run {}; name it once", run);
  const std::string data = co_await gather_report(call.daemon, run, baseline_run);
  co_return Json(data);
}

Async<Json> handle_metrics(const Call& call) {
  Daemon& daemon = call.daemon;
  const AnalysisRequest everything;
  Json facts = co_await analyse(daemon, Operation::kTally, everything);
  const auto database = status_of(daemon.layout.database());
  facts.update({{"held", held_view(daemon)},
                {"disk_free", free_space(daemon.layout.root).value_or(0)},
                {"disk_reserve", daemon.host.min_free_disk},
                {"database_size", database ? database->st_size : 0}});
  co_return facts;
}

Async<Json> handle_history(const Call& call) {
  constexpr std::int64_t kRunsByDefault = 100;
  constexpr std::int64_t kMostRuns = 10'000;
  const Request& asked = call.request;
  const uid_t owner = asked.has("user") ? user_id(asked.text("user")) : call.caller.identity.uid;
  const auto sweep = call.sweep(asked.text("sweep"), owner, asked.has("user"));
  const AnalysisRequest request{
      .min_effect = min_effect_of(asked),
      .sweep = sweep.value_or(SweepIdentity{asked.text("sweep"), owner, asked.text("folder")}),
      .limit =
          static_cast<int>(std::clamp<std::int64_t>(asked.integer("limit", kRunsByDefault), 1, kMostRuns)),
      .config = asked.text("config"),
      .benchmark = asked.text("benchmark")};
  co_return co_await analyse(call.daemon, Operation::kHistory, request);
}

}  // namespace sweepd
