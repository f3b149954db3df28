#include "daemon/analysis/sides.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "results/identity/stable_names.hpp"
#include "results/series/config_identity.hpp"
#include "results/series/job_costs.hpp"
#include "results/stats/remarks.hpp"
#include "sweeps/plan/group.hpp"
#include "sweeps/plan/plan.hpp"
#include "sweeps/spec/lasting_files.hpp"

namespace sweepd {
namespace {

void take_settings(std::map<std::string, ConfigSamples>& configs, const RunSpec& spec) {
  for (auto& [config, samples] : configs) {
    samples.launches_are_files = spec.purpose.traits().launches_are_files;
    samples.keeps_caches = spec.caches == CacheLife::kRun;
  }
}

/// Tasks are listed in the order in which they ran.
void note_order_of_cells(std::map<std::string, ConfigSamples>& configs, Store& store, RunId run,
                         const RunSpec& spec) {
  if (std::ranges::none_of(spec.jobs, [](const JobSpec& job) { return job.service.has_value(); })) return;
  std::set<std::string> started;
  for (const TaskRow& task : store.tasks.list(run)) {
    const std::string service = service_title(spec, task.plan);
    if (!service.empty() && started.insert(service).second)
      configs[task.plan.config].first_on_service[{task.plan.job, task.cell.name}].emplace(task.plan.block,
                                                                                          task.plan.round);
  }
}

void forget_series(std::map<std::string, ConfigSamples>& configs, std::size_t series) {
  for (auto& [config, samples] : configs) {
    if (series < samples.launches.size()) samples.launches[series].clear();
  }
}

void take_tails(Sides& sides, const SampleReader& reader) {
  const std::set<std::size_t> tails = reader.tails();
  sides.rules.tails = TailFinder::mains_of(tails, reader.series());
  for (const std::size_t tail : tails) {
    if (sides.rules.tails.contains(tail)) continue;
    forget_series(sides.before, tail);
    forget_series(sides.after, tail);
  }
}

/// A tail has that of its main series, unless a rule names it.
void take_own_max_losses(ComparisonRules& rules, const SampleReader& reader) {
  const std::vector<Series>& series = reader.series();
  for (std::size_t index = 0; index < series.size(); ++index) {
    const auto of_job = reader.rules().find(series[index].job);
    if (of_job == reader.rules().end()) continue;
    if (const auto own =
            max_loss_by_rules(of_job->second.metrics, series[index].benchmark, series[index].metric))
      rules.own_max_loss[index] = *own;
  }
  for (const auto& [tail, main] : rules.tails) {
    if (rules.own_max_loss.contains(main)) rules.own_max_loss.emplace(tail, rules.own_max_loss.at(main));
  }
}

/// Whether the typical launch only started a shell, or found that the first had done the work.
bool is_idle(const std::vector<Launch>& wall_times) {
  constexpr double kStartOfShell = 0.02;
  return wall_times.empty() ||
         median_launch(wall_times) < std::max(kStartOfShell, wall_times.front().value / 2);
}

std::set<std::size_t> idle_places(const Sides& sides, const std::vector<Series>& series) {
  std::set<std::string> with_results;
  for (const Series& one : series) {
    if (!is_cost_of_job(one.job, one.benchmark, one.metric)) with_results.insert(one.job);
  }
  std::set<std::size_t> places;
  for (std::size_t index = 0; index < series.size(); ++index) {
    const Series& one = series[index];
    const auto is_idle_in = [&](const auto& entry) { return is_idle(entry.second.of(index)); };
    if (one.metric == "wall_time" && is_preparing(one.job, sides.spec.jobs_after(one.job), with_results) &&
        std::ranges::all_of(sides.before, is_idle_in) && std::ranges::all_of(sides.after, is_idle_in))
      places.insert(one.place);
  }
  return places;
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
  sides.notes.emplace_back("only the benchmarks that were suspected are compared");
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
    if (job.capacity && before != earlier.jobs.end() && before->targets != job.targets)
      sides.notes.push_back(
          formatted("the targets of {} were edited between the runs, which moves its capacity", job.name));
  }
  if (earlier.spans_hosts() || sides.spec.spans_hosts())
    sides.notes.emplace_back("Slurm may have given the two runs different nodes");
}

/// The cell's matrix, with its name for each mapping.
Json names_in(const Cell& cell) {
  Json matrix = matrix_json(cell);
  for (const auto& item : matrix.items()) {
    if (item.value().is_object()) item.value() = cell.find(item.key())->text;
  }
  return matrix;
}

}  // namespace

std::vector<RunId> runs_compared(const CompareRuns& request) {
  return request.baseline_run ? std::vector{*request.baseline_run, request.run} : std::vector{request.run};
}

Sides::Sides(Store& store, SampleReader& reader, const CompareRuns& request)
    : spec(store.runs.spec(request.run)) {
  for (const RunId run : runs_compared(request)) store.runs.get(run).require_launches();
  rules.min_effect = request.min_effect.value_or(spec.min_effect);
  rules.max_loss = request.max_loss.value_or(spec.max_loss.value_or(default_max_loss(rules.min_effect)));
  if (request.metrics.empty() && (request.baseline_run || !spec.has_one_config())) reader.add_tails();
  if (request.baseline_run) before = reader.load(*request.baseline_run);
  after = reader.load(request.run);
  reader.require_metrics();
  take_settings(after, spec);
  take_tails(*this, reader);
  take_own_max_losses(rules, reader);
  rules.idle_places = idle_places(*this, reader.series());
  note_order_of_cells(after, store, request.run, spec);
  if (const auto* confirmation = spec.purpose.as<ConfirmSpec>())
    keep_to_focus(*this, confirmation->focus, reader.series());
  if (!request.baseline_run) {
    match_within_run(*this, request);
    return;
  }
  baseline = store.runs.get(*request.baseline_run).label;
  const RunSpec earlier = store.runs.spec(*request.baseline_run);
  note_order_of_cells(before, store, *request.baseline_run, earlier);
  match_between_runs(*this, request, earlier);
  if (spec.origin.is_adjusted) rules.unasked_places = places_outside(spec, reader.series());
}

void Sides::forget_tails() {
  for (const auto& [tail, main] : rules.tails) forget_series(after, tail);
}

std::vector<PlannedCell> planned_cells(const RunSpec& spec) {
  std::vector<PlannedCell> cells;
  for (const JobSpec& job : spec.jobs) {
    for (const Cell& cell : job.cells)
      cells.push_back({job.name, cell_name(cell), dump_json(names_in(cell)), cell.shard});
  }
  return cells;
}

std::set<std::size_t> places_outside(const RunSpec& spec, const std::vector<Series>& series) {
  std::set<std::pair<std::string, std::string>> planned;
  for (const PlannedCell& cell : planned_cells(spec)) planned.emplace(cell.job, cell.name);
  std::set<std::size_t> places;
  for (const Series& one : series) {
    if (!planned.contains({one.job, one.cell})) places.insert(one.place);
  }
  return places;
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
  const Strings remarks = remarks_on(row, series, matchup);
  Strings all_said = remarks;
  if (const std::string bound = bound_on_change(row); !bound.empty()) all_said.push_back(bound);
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
          unless_empty(join(all_said, "; ")),
          row.within,
          row.noise,
          row.possible_loss,
          !row.is_tail,
          remarks};
}

}  // namespace sweepd
