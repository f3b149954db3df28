#include "daemon/analysis/summary.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "daemon/analysis/compared_answers.hpp"
#include "daemon/analysis/gate.hpp"
#include "daemon/analysis/gate_text.hpp"
#include "daemon/analysis/next_steps.hpp"
#include "daemon/analysis/omissions.hpp"
#include "daemon/analysis/suspicions.hpp"
#include "envmgr/environment.hpp"
#include "results/stats/first_cells.hpp"
#include "results/stats/remarks.hpp"

namespace sweepd {
namespace {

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

bool is_noise_own(const std::vector<Comparison>& rows) {
  return std::ranges::all_of(rows, [](const Comparison& row) {
    return row.obstacle != Obstacle::kNoise || row.noise == NoiseSource::kOwn;
  });
}

double widest_doubt(const std::vector<Comparison>& rows) {
  double widest = 0;
  for (const Comparison& row : rows) {
    if (row.verdict == Verdict::kInconclusive) widest = std::max(widest, row.within.value_or(0));
  }
  return widest;
}

}  // namespace

ComparisonSummary comparison_summary(Store& store, const ComparedRun& compared, bool is_ending) {
  const CompareRuns& request = compared.request;
  const Sides& sides = compared.sides;
  const std::vector<Series>& series = compared.reader.series();
  const Comparisons& comparisons = compared.comparisons;
  const std::vector<Comparison>& rows = comparisons.rows;
  const RunRow run = store.runs.get(request.run);
  Strings notes = sides.notes;
  if (std::any_of(rows.begin(), rows.end(), [&](const Comparison& row) {
        return rests_on_one_tuning(row, series[row.series], sides.matchups[row.matchup]);
      }))
    notes.emplace_back(
        "a job kept its compile caches from round to round, so its verdicts hold for this one tuning; set "
        "'caches: round' to tune afresh in each");
  if (!has_ended(run.state) && !is_ending)
    notes.emplace_back("the run has not ended; the error rate holds for its final verdicts");
  if (sides.matchups.empty())
    notes.emplace_back(
        "the run has one config, and its sweep no earlier such run that succeeded; to compare it with "
        "another run, name both");

  if (sides.matchups.empty() && !sides.after.empty() &&
      !effects_of_going_first(series, {&sides.after.begin()->second}, sides.rules).empty())
    notes.push_back(
        formatted("the first cell on a service differs from the later ones, as with a prefix cache; {}",
                  kHowToResetService));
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
                            sides.rules.max_loss,
                            differences_between(store, request, sides),
                            means_of(sides, comparisons),
                            too_few_rounds(sides, rows)};
  add_omissions(summary, sides.after, request.run);
  add_omissions(summary, sides.before, request.baseline_run.value_or(0));
  const std::optional<Levels>& levels = compared.levels;
  const bool is_own_line = levels && levels->is_own_line;
  if (levels && request.baseline_run && levels->nights >= kFewestNights) summary.level_runs = levels->nights;
  std::vector<Unmeasured> unmeasured;
  if (is_own_line) unmeasured = unsettled_suspicions(*levels, series, sides.rules);
  for (const Unmeasured& one : unmeasured_figures(sides, series, rows)) {
    if (!compared.goal_gate.speaks_for(one.job, one.cell)) unmeasured.push_back(one);
  }
  ComparedAnswers answers = compare_answers(store, request, sides);
  summary.answers = std::move(answers.answers);
  summary.printed = std::move(answers.printed);
  append(unmeasured, answers.unjudged);
  const std::vector<Alert> open_alerts =
      request.with_past ? store.alerts.until(run, WhichAlerts::kOpen) : std::vector<Alert>();
  summary.gate =
      decide_gate({summary, sides, series, comparisons, unmeasured, open_alerts,
                   has_ended(run.state) || is_ending, run.cancel_requested, is_own_line, answers.failing});
  summary.best = compared.goals.best;
  summary.capacities = compared.goals.capacities;
  summary.targets = compared.goals.targets;
  const bool is_whole = (has_ended(run.state) || is_ending) && !run.cancel_requested;
  compared.goal_gate.amend(summary.gate, is_whole);
  if (request.with_past) doubt_history(summary.gate, run);
  summary.next_steps =
      next_steps({summary, request, run, sides.spec, open_alerts, widest_doubt(rows), is_noise_own(rows)});
  return summary;
}

}  // namespace sweepd
