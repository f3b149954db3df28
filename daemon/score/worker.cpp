
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/score/feature.hpp"
#include "daemon/score/messages.hpp"
#include "daemon/score/score_files.hpp"
#include "daemon/score/score_reference.hpp"
#include "db/database.hpp"
#include "db/sample_reader.hpp"
#include "db/store.hpp"
#include "results/measurement.hpp"
#include "results/scores/geometric_mean.hpp"
#include "results/scores/torchbench_score.hpp"
#include "results/stats/comparison.hpp"
#include "results/stats/looks.hpp"
#include "results/stats/samples.hpp"
#include "sweeps/spec/recipe.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {
namespace {

std::vector<ScoreView> geometric_scores(Store& store, const ScoreRun& request) {
  SampleReader samples = store.read_samples({request.run});
  Sides sides(store, samples, {.run = request.run});
  sides.forget_tails();
  if (sides.matchups.empty())
    fail(Fault::kInput,
         "run {} has one config, so there is no baseline to score it against; choose another --method",
         request.run);
  const std::vector<Series>& series = samples.series();
  // Any of the benchmarks' looks may have stopped the rounds.
  const double risk =
      Looks({sides.rules.least_rounds, sides.rules.most_rounds}).even_risk(sides.matchups.size());
  std::vector<ScoreView> scores;
  for (const Matchup& matchup : sides.matchups) {
    const GeometricScore score =
        geometric_score(series, matchup, request.score.weights, sides.rules.is_paired, risk);
    const Ratio ratio = ratio_of(score.log_score);
    ScoreView view{.config = matchup.config,
                   .score = ratio.estimate,
                   .baseline = sides.baseline,
                   .benchmarks = score.covered,
                   .benchmarks_known = score.known,
                   .coverage = formatted("{} of {}", score.covered, score.known)};
    view.low.emplace(ratio.low);
    view.high.emplace(ratio.high);
    if (!score.log_score)
      view.error = score.not_positive.empty()
                       ? "it has no benchmark in common with the baseline whose direction is known"
                       : join_some(score.not_positive, 5) + " fell to zero or below";
    scores.push_back(std::move(view));
  }
  return scores;
}

std::vector<ScoreView> torchbench_scores(Store& store, const ScoreRun& request) {
  SampleReader samples = store.read_samples({request.run}, {torchbench_metric(request.reference.version)});
  auto configs = samples.load(request.run);
  const std::vector<Series>& series = samples.series();
  std::vector<ScoreView> scores;
  for (const Config& config : store.runs.spec(request.run).configs) {
    std::map<std::string, std::vector<Launch>> launches;
    for (std::size_t at = 0; at < series.size(); ++at)
      append(launches[short_test_name(series[at].benchmark)], configs[config.name].of(at));
    TestTimes times;
    for (const auto& [name, values] : launches) {
      if (!values.empty()) times[name] = median_launch(values);
    }
    ScoreView view{config.name};
    try {
      Json parts;
      for (const auto& [key, value] : torchbench_score(request.reference, times)) {
        if (is_domain_score(key)) {
          parts["domain"][key] = value;
        } else {
          parts[key] = value;
        }
        if (key == "total") view.score = value;
      }
      view.parts.emplace(std::move(parts));
    } catch (const Error& error) {
      view.error = error.what();
    }
    scores.push_back(std::move(view));
  }
  return scores;
}

/// Over all jobs, cells and rounds.
std::vector<ScoreView> pass_rate_scores(Store& store, const ScoreRun& request) {
  const Strings metrics{"total_pass", "total_fail", "total_skip", "total_broken"};
  SampleReader samples = store.read_samples({request.run}, metrics);
  auto configs = samples.load(request.run);
  const std::vector<Series>& series = samples.series();
  std::vector<ScoreView> scores;
  for (const Config& config : store.runs.spec(request.run).configs) {
    std::map<std::string, std::int64_t> totals;
    for (const std::string& metric : metrics) totals[metric] = 0;
    for (std::size_t at = 0; at < series.size(); ++at) {
      for (const Launch& launch : configs[config.name].of(at))
        totals[series[at].metric] += static_cast<std::int64_t>(std::clamp(launch.value, 0.0, 1e12));
    }
    const auto rate = TestTally{totals["total_pass"], totals["total_fail"]}.rate();
    scores.emplace_back(ScoreView{config.name, rate}).parts.emplace(totals);
    if (!rate)
      scores.back().error = "no test passed or failed; the job must write a pytest-json-report or JUnit file";
  }
  return scores;
}

std::vector<ScoreView> score_run(const ScoreRun& request) {
  Store store(request.database, ReadOnly());
  if (request.score.method == ScoreMethod::kGeomean) return geometric_scores(store, request);
  return request.score.method == ScoreMethod::kPassRate ? pass_rate_scores(store, request)
                                                        : torchbench_scores(store, request);
}

}  // namespace

void add_score_operations(Operations& operations) {
  operations.add(score_run);
  operations.add(
      +[](const ReadReference& asked) { return read_score_reference(asked.score, asked.checkout); });
  operations.add_standalone(score_files);
}

}  // namespace sweepd
