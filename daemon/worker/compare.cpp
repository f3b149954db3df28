#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/worker/analysis.hpp"
#include "results/differences.hpp"
#include "results/stats/remarks.hpp"

namespace sweepd {
namespace {

void match_within_run(Sides& sides, const AnalysisRequest& request) {
  const RunSpec& spec = sides.spec;
  sides.baseline = request.baseline.empty() ? spec.baseline : spec.config(request.baseline).name;
  // Another config may have run in another block, or stopped early.
  sides.rules.is_paired =
      spec.slurm || (spec.order == Order::kInterleaved && sides.baseline == spec.baseline);
  if (spec.is_adaptive())
    std::tie(sides.rules.least_rounds, sides.rules.most_rounds) = std::pair(spec.repeat, spec.repeat_max);
  for (const Config& config : spec.configs) {
    if (config.name == sides.baseline) continue;
    sides.matchups.push_back(
        {config.name, &sides.after[sides.baseline], &sides.after[config.name], spec.slurm.has_value()});
    sides.baseline_configs.push_back(sides.baseline);
  }
  if (spec.order == Order::kSequential)
    sides.notes.emplace_back(
        "the configs ran one after another, so a drift of the host can pass for a change");
}

void match_between_runs(Sides& sides, const AnalysisRequest& request, const RunSpec& earlier) {
  for (auto& [config, samples] : sides.before) samples.is_imported = earlier.is_imported;
  const bool are_single = earlier.configs.size() == 1 && sides.spec.configs.size() == 1;
  const std::string fixed = !request.baseline.empty() ? earlier.config(request.baseline).name
                            : are_single              ? earlier.baseline
                                                      : "";
  if (are_single && earlier.baseline != sides.spec.baseline)
    sides.notes.push_back(formatted("the earlier run's config is {}", earlier.baseline));
  Strings unmatched;
  for (const Config& config : sides.spec.configs) {
    const std::string partner = fixed.empty() ? config.name : fixed;
    if (!sides.before.contains(partner)) {
      unmatched.push_back(config.name);
      continue;
    }
    sides.matchups.push_back({config.name, &sides.before[partner], &sides.after[config.name]});
    sides.baseline_configs.push_back(partner);
  }
  if (sides.matchups.empty())
    fail(Fault::kInput, "runs {} and {} have no config in common; name one of the first with --baseline",
         *request.baseline_run, request.run);
  for (const Config& config : fixed.empty() ? earlier.configs : std::vector<Config>()) {
    if (!sides.after.contains(config.name)) unmatched.push_back(config.name);
  }
  if (!unmatched.empty())
    sides.notes.push_back("not compared, as only one of the runs has them: " + join_some(unmatched, 10));
  sides.notes.emplace_back(
      "two runs are not interleaved, so a change of the host between them can pass for a change of the code");
  if (earlier.slurm || sides.spec.slurm)
    sides.notes.emplace_back("Slurm may have given the two runs different nodes");
}

struct BuildFacts {
  StringMap packages;
  StringMap commits;
};

BuildFacts build_facts(Store& store, RunId run, const std::string& config) {
  const auto row = store.environments.latest(run, config);
  if (!row) return {};
  const Json facts = parse_json(row->facts);
  BuildFacts found;
  read_field(facts, "packages", found.packages);
  if (facts.value("python_version", Json()).is_string())
    found.packages["python"] = facts.at("python_version");
  if (facts.value("commit", Json()).is_string()) found.commits["source"] = facts.at("commit");
  return found;
}

Json differences_view(Store& store, const AnalysisRequest& request, const Sides& sides) {
  const RunId earlier = request.baseline_run.value_or(request.run);
  const StringMap host_before = store.machine.fingerprint(earlier);
  const StringMap host_after = store.machine.fingerprint(request.run);
  Json view{{"host",
             host_before.empty() || host_after.empty() ? Json() : Json(differences(host_before, host_after))},
            {"configs", Json::array()}};
  for (std::size_t at = 0; at < sides.matchups.size(); ++at) {
    const BuildFacts before = build_facts(store, earlier, sides.baseline_configs[at]);
    const BuildFacts after = build_facts(store, request.run, sides.matchups[at].config);
    view["configs"].push_back({{"config", sides.matchups[at].config},
                               {"packages", differences(before.packages, after.packages)},
                               {"commits", differences(before.commits, after.commits)}});
  }
  return view;
}

}  // namespace

Json comparison_view(const Comparison& row, const Matchup& matchup, const Series& series) {
  Json view = series_view(matchup.config, series);
  set_ratio(view, "ratio", row.log_ratio);
  view["verdict"] = row.verdict;
  view["baseline_value"] = row.baseline_value;
  view["value"] = row.value;
  view["baseline_launches"] = row.baseline_launches;
  view["launches"] = row.launches;
  view["rounds_needed"] = advised_rounds(row);
  const std::string note = remark_on(row, series, matchup);
  view["note"] = note.empty() ? Json() : Json(note);
  return view;
}

std::vector<RunId> runs_compared(const AnalysisRequest& request) {
  return request.baseline_run ? std::vector{*request.baseline_run, request.run} : std::vector{request.run};
}

Sides::Sides(Store& store, SampleReader& reader, const AnalysisRequest& request)
    : spec(store.runs.spec(request.run)) {
  rules.min_effect = request.min_effect.value_or(spec.min_effect);
  if (request.baseline_run) before = reader.load(*request.baseline_run);
  after = reader.load(request.run);
  for (auto& [config, samples] : after) samples.is_imported = spec.is_imported;
  if (!request.baseline_run) {
    match_within_run(*this, request);
    return;
  }
  baseline = store.runs.get(*request.baseline_run).label;
  match_between_runs(*this, request, store.runs.spec(*request.baseline_run));
}

Json series_view(const std::string& config, const Series& series) {
  Json view;
  view["config"] = config;
  view["job"] = series.job;
  view["cell"] = series.cell;
  view["matrix"] = series.matrix == "{}" ? Json::object() : parse_json(series.matrix);
  view["benchmark"] = series.benchmark;
  view["variant"] = series.variant;
  view["metric"] = series.metric;
  view["unit"] = series.unit;
  view["better"] = published(series.better);
  view["direction"] = series.better == Better::kUnknown ? "unknown" : "known";
  return view;
}

void set_ratio(Json& view, const char* key, const std::optional<Shift>& log_ratio) {
  constexpr double kBeyondAnyRatio = 200;
  const auto ratio = [](double logarithm) {
    return logarithm > kBeyondAnyRatio ? Json()
                                       : Json(logarithm < -kBeyondAnyRatio ? 0 : std::exp(logarithm));
  };
  const bool has_interval = log_ratio && log_ratio->interval;
  view[key] = log_ratio ? ratio(log_ratio->estimate) : Json();
  view["low"] = has_interval ? ratio(log_ratio->interval->low) : Json();
  view["high"] = has_interval ? ratio(log_ratio->interval->high) : Json();
}

Json comparison_summary(Store& store, const AnalysisRequest& request, const Sides& sides,
                        const std::vector<Comparison>& rows) {
  Strings notes = sides.notes;
  if (!has_ended(store.runs.get(request.run).state) && !request.is_last_look)
    notes.emplace_back("the run has not ended; the error rate holds for its final verdicts");
  if (sides.matchups.empty())
    notes.emplace_back(
        "the run has one config, and its sweep no earlier such run that succeeded; to compare it with "
        "another run, name both");
  const std::string caveat = gate_caveat(rows);
  std::map<std::string, std::size_t> counts;
  for (const char* verdict : names_of(Verdict())) counts[verdict] = 0;
  for (const Comparison& row : rows) ++counts[std::string(name_of(row.verdict))];
  return {{"run", request.run},
          {"baseline_run", request.baseline_run},
          {"baseline", sides.baseline},
          {"error_rate", kErrorRate},
          {"min_effect", sides.rules.min_effect},
          {"counts", counts},
          {"notes", notes},
          {"gate_warning", caveat.empty() ? Json() : Json(caveat)},
          {"differences", differences_view(store, request, sides)}};
}

Json compare_runs(const AnalysisRequest& request) {
  Store store(request.database, ReadOnly());
  SampleReader samples = store.read_samples(runs_compared(request));
  const Sides sides(store, samples, request);
  const std::vector<Series>& series = samples.series();
  const std::vector<Comparison> rows = compare_configs(series, sides.matchups, sides.rules).rows;
  Json view = comparison_summary(store, request, sides, rows);
  Json& listed = view["comparisons"] = Json::array();
  for (const Comparison& row : rows)
    listed.push_back(comparison_view(row, sides.matchups[row.matchup], series[row.series]));
  return view;
}

Json look_at_verdicts(const AnalysisRequest& request) {
  Store store(request.database, ReadOnly());
  SampleReader samples = store.read_samples({request.run});
  const Sides sides(store, samples, request);
  const Comparisons comparisons = compare_configs(samples.series(), sides.matchups, sides.rules);
  int rounds = 0;
  for (const TaskRow& task : store.tasks.list(request.run)) rounds = std::max(rounds, task.plan.round);
  const auto next = comparisons.looks.next_after(rounds);
  const std::vector<bool> is_unsettled = unsettled_matchups(comparisons, sides.matchups.size());
  std::map<std::string, int> unsettled;
  for (std::size_t at = 0; at < sides.matchups.size(); ++at) {
    // A config that has stopped stays stopped.
    if (next && is_unsettled[at] && sides.matchups[at].candidate->rounds == rounds)
      unsettled[sides.matchups[at].config] = sides.matchups[at].candidate->block;
  }
  return {{"unsettled", unsettled}, {"rounds_done", rounds}, {"next_look", next.value_or(rounds)}};
}

}  // namespace sweepd
