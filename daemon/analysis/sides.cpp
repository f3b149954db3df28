#include "daemon/analysis/sides.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/analysis/omissions.hpp"
#include "results/identity/stable_names.hpp"
#include "results/series/config_identity.hpp"
#include "results/stats/remarks.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

void take_settings(std::map<std::string, ConfigSamples>& configs, const RunSpec& spec) {
  for (auto& [config, samples] : configs) {
    samples.launches_are_files = spec.purpose.traits().launches_are_files;
    samples.keeps_caches = spec.caches == CacheLife::kRun;
  }
}

void keep_to_focus(Sides& sides, const std::set<SeriesKey>& focus, const std::vector<Series>& all) {
  std::vector<bool> wanted(all.size());
  for (const auto& [config, samples] : sides.after) {
    for (std::size_t at = 0; at < samples.names.size(); ++at) {
      const SeriesName* name = samples.names[at].latest;
      if (name != nullptr &&
          (focus.contains(focus_key(name->shown)) || focus.contains(focus_key(name->given))))
        wanted[at] = true;
    }
  }
  for (auto& [config, samples] : sides.after) {
    for (std::size_t at = 0; at < samples.launches.size(); ++at) {
      if (!wanted[at]) samples.launches[at].clear();
    }
  }
  sides.notes.push_back(formatted("only the benchmarks of alert {} are compared", sides.spec.purpose.alert));
}

void match_within_run(Sides& sides, const CompareRuns& request) {
  const RunSpec& spec = sides.spec;
  sides.baseline = request.baseline.empty() ? spec.baseline : spec.config(request.baseline).name;
  sides.rules.is_paired = are_partners_paired(spec, sides.baseline);
  if (spec.is_adaptive()) {
    sides.rules.least_rounds = spec.repeat;
    sides.rules.most_rounds = spec.repeat_max;
  }
  for (const Config& config : spec.configs) {
    if (config.name == sides.baseline) continue;
    sides.matchups.push_back(
        {config.name, &sides.after[sides.baseline], &sides.after[config.name], spec.spreads_rounds()});
    sides.baseline_configs.push_back(sides.baseline);
  }
  if (spec.order == Order::kSequential)
    sides.notes.emplace_back(
        "the configs ran one after another, so a drift of the host can pass for a change");
}

void match_between_runs(Sides& sides, const CompareRuns& request, const RunSpec& earlier) {
  take_settings(sides.before, earlier);
  std::string fixed;
  if (!request.baseline.empty()) fixed = earlier.config(request.baseline).name;
  const bool is_renamed = earlier.baseline != sides.spec.baseline &&
                          is_same_config({earlier.baseline, earlier.has_one_config()},
                                         {sides.spec.baseline, sides.spec.has_one_config()});
  if (is_renamed) {
    fixed = earlier.baseline;
    sides.notes.push_back(formatted("the earlier run's config is {}", earlier.baseline));
  }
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
  for (const JobSpec& job : sides.spec.jobs) {
    const auto before = std::ranges::find(earlier.jobs, job.name, &JobSpec::name);
    const Strings edited = before == earlier.jobs.end() ? Strings() : edited_cells(*before, job);
    if (!edited.empty())
      sides.notes.push_back(
          formatted("these cells of {} were edited between the runs: {}", job.name, join_some(edited, 5)));
  }
  if (earlier.spans_hosts() || sides.spec.spans_hosts())
    sides.notes.emplace_back("Slurm may have given the two runs different nodes");
}

struct BuildFacts {
  StringMap packages;
  StringMap commits;
};

BuildFacts build_facts(Store& store, RunId run, const std::string& config) {
  const auto row = store.environments.latest(run, config);
  if (!row) return {};
  const auto facts = parse_json(row->facts).get<EnvironmentFacts>();
  BuildFacts found{facts.packages};
  found.packages["python"] = facts.python_version;
  if (facts.commit) found.commits["source"] = *facts.commit;
  return found;
}

SideDifferences differences_between(Store& store, const CompareRuns& request, const Sides& sides) {
  const RunId earlier = request.baseline_run.value_or(request.run);
  const StringMap host_before = store.machine.fingerprint(earlier);
  const StringMap host_after = store.machine.fingerprint(request.run);
  const RunSpec earlier_spec = store.runs.spec(earlier);
  SideDifferences view;
  if (!host_before.empty() && !host_after.empty()) view.host = differences(host_before, host_after);
  for (std::size_t at = 0; at < sides.matchups.size(); ++at) {
    const BuildFacts before = build_facts(store, earlier, sides.baseline_configs[at]);
    const BuildFacts after = build_facts(store, request.run, sides.matchups[at].config);
    view.configs.push_back(
        {sides.matchups[at].config, differences(before.packages, after.packages),
         differences(before.commits, after.commits),
         differences(settings_of(earlier_spec.recipe, earlier_spec.config(sides.baseline_configs[at])),
                     settings_of(sides.spec.recipe, sides.spec.config(sides.matchups[at].config)))});
  }
  return view;
}

std::vector<MeanView> means_of(const Sides& sides, const Comparisons& comparisons) {
  std::vector<MeanView> means;
  for (const Summary& summary : comparisons.summaries) {
    const Ratio ratio = ratio_of(summary.log_ratio);
    means.push_back({sides.matchups[summary.matchup].config, summary.benchmarks, summary.better,
                     ratio.estimate, ratio.low, ratio.high, summary.verdict, summary.launches});
  }
  return means;
}

/// The cell's matrix, with its name for each mapping.
Json names_in(const Cell& cell) {
  Json matrix = matrix_json(cell);
  for (const auto& item : matrix.items()) {
    if (item.value().is_object()) item.value() = cell.find(item.key())->text;
  }
  return matrix;
}

Text too_few_rounds(const Sides& sides, const std::vector<Comparison>& rows) {
  std::size_t rounds = 0;
  for (const Comparison& row : rows) {
    if (!row.log_ratio) continue;
    if (!row.is_too_early) return std::nullopt;
    rounds = std::max(rounds, std::min(row.launches, row.baseline_launches));
  }
  const int fewest = rounds == 0 ? 0 : fewest_rounds(sides.matchups.front().spans_nodes);
  if (rounds >= static_cast<std::size_t>(fewest)) return std::nullopt;
  const RunSpec& spec = sides.spec;
  const PurposeTraits traits = spec.purpose.traits();
  std::string remedy = replace_all(traits.how_to_get_rounds, "{}", std::to_string(fewest));
  const bool has_asked_for_enough = std::max(spec.repeat, spec.repeat_max) >= fewest && sides.before.empty();
  if (has_asked_for_enough) remedy = "the run has not given that many";
  return formatted("No verdict is possible after {}, as one needs at least {} rounds; {}.",
                   count_of(rounds, "round"), fewest, remedy);
}

}  // namespace

std::vector<RunId> runs_compared(const CompareRuns& request) {
  return request.baseline_run ? std::vector{*request.baseline_run, request.run} : std::vector{request.run};
}

Sides::Sides(Store& store, SampleReader& reader, const CompareRuns& request)
    : spec(store.runs.spec(request.run)) {
  rules.min_effect = request.min_effect.value_or(spec.min_effect);
  if (request.baseline_run) before = reader.load(*request.baseline_run);
  after = reader.load(request.run);
  reader.require_metrics();
  take_settings(after, spec);
  if (const auto* confirmation = spec.purpose.as<ConfirmSpec>())
    keep_to_focus(*this, confirmation->focus, reader.series());
  if (!request.baseline_run) {
    match_within_run(*this, request);
    return;
  }
  baseline = store.runs.get(*request.baseline_run).label;
  match_between_runs(*this, request, store.runs.spec(*request.baseline_run));
}

std::vector<PlannedCell> planned_cells(const RunSpec& spec) {
  std::vector<PlannedCell> cells;
  for (const JobSpec& job : spec.jobs) {
    for (const Cell& cell : job.cells)
      cells.push_back({job.name, cell_name(cell), dump_json(names_in(cell)), cell.shard});
  }
  return cells;
}

SeriesView series_view(const std::string& config, const Series& series, const SeriesName* own) {
  const SeriesKey& name = own != nullptr ? own->shown : series.key();
  return {
      {config, series.job, series.cell, series.matrix == "{}" ? Json::object() : parse_json(series.matrix)},
      name.benchmark,
      name.variant,
      name.metric,
      series.unit,
      series.better,
      knowledge_of(series.better)};
}

Ratio ratio_of(const std::optional<Shift>& log_ratio) {
  constexpr double kBeyondAnyRatio = 200;
  const auto ratio = [](double logarithm) -> std::optional<double> {
    if (logarithm > kBeyondAnyRatio) return std::nullopt;
    return logarithm < -kBeyondAnyRatio ? 0 : std::exp(logarithm);
  };
  if (!log_ratio) return {};
  if (!log_ratio->interval) return {ratio(log_ratio->estimate)};
  return {ratio(log_ratio->estimate), ratio(log_ratio->interval->low), ratio(log_ratio->interval->high)};
}

ComparisonRow comparison_row(const Comparison& row, const Matchup& matchup, const Series& series) {
  const Ratio ratio = row.difference ? Ratio() : ratio_of(row.log_ratio);
  const std::optional<Interval> interval = row.difference.value_or(Shift()).interval;
  const ConfigSamples& named =
      matchup.candidate->of(row.series).empty() ? *matchup.baseline : *matchup.candidate;
  return {series_view(matchup.config, series, named.name_of(row.series).latest),
          ratio.estimate,
          ratio.low,
          ratio.high,
          row.difference ? std::optional(row.difference->estimate) : std::nullopt,
          interval ? std::optional(interval->low) : std::nullopt,
          interval ? std::optional(interval->high) : std::nullopt,
          row.verdict,
          row.baseline_value,
          row.value,
          row.baseline_launches,
          row.launches,
          advised_rounds(row),
          unless_empty(remark_on(row, series, matchup)),
          row.within,
          row.noise};
}

ComparisonSummary comparison_summary(Store& store, const CompareRuns& request, const Sides& sides,
                                     const std::vector<Series>& series, const Comparisons& comparisons,
                                     bool is_ending) {
  const std::vector<Comparison>& rows = comparisons.rows;
  Strings notes = sides.notes;
  if (std::any_of(rows.begin(), rows.end(), [&](const Comparison& row) {
        return rests_on_one_tuning(row, series[row.series], sides.matchups[row.matchup]);
      }))
    notes.emplace_back(
        "a job kept its compile caches from round to round, so its verdicts hold for this one tuning; set "
        "'caches: round' to tune afresh in each");
  if (!has_ended(store.runs.get(request.run).state) && !is_ending)
    notes.emplace_back("the run has not ended; the error rate holds for its final verdicts");
  if (sides.matchups.empty())
    notes.emplace_back(
        "the run has one config, and its sweep no earlier such run that succeeded; to compare it with "
        "another run, name both");

  std::map<std::string, std::size_t> counts;
  for (const char* verdict : names_of(Verdict())) counts[verdict] = 0;
  for (const Comparison& row : rows) ++counts[std::string(name_of(row.verdict))];

  append(notes, unmatched_rules_of(store, request.run, sides.spec));
  ComparisonSummary summary{request.run,
                            request.baseline_run,
                            sides.baseline,
                            kErrorRate,
                            sides.rules.min_effect,
                            counts,
                            notes,
                            unless_empty(gate_caveat(rows)),
                            differences_between(store, request, sides),
                            means_of(sides, comparisons),
                            too_few_rounds(sides, rows)};
  add_omissions(summary, sides.after, request.run);
  add_omissions(summary, sides.before, request.baseline_run.value_or(0));
  return summary;
}

}  // namespace sweepd
