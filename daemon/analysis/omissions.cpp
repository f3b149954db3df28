#include "daemon/analysis/omissions.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/json.hpp"
#include "results/formats/launch_reader.hpp"
#include "results/series/job_costs.hpp"

namespace sweepd {

namespace {

/// What the rows of one matchup cover, under the names that the files gave.
class Coverage {
 public:
  Coverage(const Sides& sides, std::size_t at, const std::vector<Series>& series,
           const std::vector<Comparison>& rows)
      : sides_(sides) {
    const Matchup& matchup = sides.matchups[at];
    const bool needs_names = !matchup.baseline->left_out.empty() || !matchup.candidate->left_out.empty();
    for (const Comparison& row : rows) {
      if (row.matchup != at) continue;
      const Series& one = series[row.series];
      has_results_[{one.job, one.cell}] |= !is_cost_of_job(one.job, one.benchmark, one.metric);
      if (needs_names) add_names(matchup, row.series, one);
    }
  }

  [[nodiscard]] bool has_place(const std::string& job, const std::string& cell) const {
    return has_results_.contains({job, cell});
  }

  /// Whether a main figure may be lost in it, with no row to say so.
  [[nodiscard]] bool hides_main_figure(const Omission& one) const {
    if (!one.is_fault) return false;
    if (!has_place(one.job, one.cell) && one.benchmark.empty()) return true;
    // Beside results that sweepd does read, a file that it does not know is taken for no result.
    if (one.reason == kUnknownFormat) return !has_results_.at({one.job, one.cell});
    if (one.benchmark.empty() || is_dismissed(one)) return false;

    const auto found = by_benchmark_.find({one.job, one.cell, one.benchmark});
    if (found == by_benchmark_.end()) return true;
    if (!one.metric.empty() && !metrics_.contains({one.job, one.metric})) return false;
    return std::ranges::none_of(found->second,
                                [&](const SeriesKey* name) { return is_omission_of(one, *name); });
  }

 private:
  void add_names(const Matchup& matchup, std::size_t index, const Series& one) {
    for (const ConfigSamples* side : {matchup.baseline, matchup.candidate}) {
      const SeriesName* name = side->name_of(index).latest;
      if (name == nullptr) continue;
      by_benchmark_[{one.job, one.cell, name->given.benchmark}].push_back(&name->given);
      metrics_.emplace(one.job, name->given.metric);
    }
  }

  /// Whether the job's `metrics` say that it is not main.
  [[nodiscard]] bool is_dismissed(const Omission& one) const {
    const auto job = std::ranges::find(sides_.spec.jobs, one.job, &JobSpec::name);
    return job != sides_.spec.jobs.end() && !one.metric.empty() &&
           rule_for(job->rules.metrics, one.benchmark, one.metric).main == false;
  }

  const Sides& sides_;
  /// By job and cell: whether it has more than its wall time and its memory.
  std::map<std::pair<std::string, std::string>, bool> has_results_;
  std::map<Strings, std::vector<const SeriesKey*>> by_benchmark_;
  std::set<std::pair<std::string, std::string>> metrics_;  ///< With their jobs.
};

Unmeasured unmeasured_in(const std::string& config, const Omission& one) {
  const char* remedy = "mend it, or leave it out of the job";
  if (one.benchmark.empty()) remedy = "'sweepctl logs {}' has the job's output";
  if (one.reason == kUnknownFormat)
    remedy = "read it with the job's 'extract', or write it outside $SWEEP_OUTPUT";
  const std::string why =
      one.benchmark.empty() && !one.file.empty() ? one.file + ": " + one.reason : one.reason;
  return {{{config, one.job, one.cell, parse_json(one.matrix)}, one.benchmark, one.variant, one.metric, why},
          remedy};
}

void add_unmeasured(std::vector<Unmeasured>& found, const Sides& sides, const Matchup& matchup,
                    const Coverage& coverage) {
  std::set<Strings> told;
  for (const ConfigSamples* side : {matchup.candidate, matchup.baseline}) {
    for (const auto& [key, one] : side->left_out) {
      if (coverage.hides_main_figure(one) &&
          told.insert({one.job, one.cell, one.benchmark, one.variant, one.metric}).second)
        found.push_back(unmeasured_in(matchup.config, one));
    }
  }
  if (!sides.spec.purpose.traits().runs_whole_jobs) return;
  for (const PlannedCell& cell : planned_cells(sides.spec)) {
    const bool was_tried = matchup.candidate->tried_cells.contains({cell.job, cell.name});
    if (!was_tried && !coverage.has_place(cell.job, cell.name) &&
        !told.contains({cell.job, cell.name, "", "", ""}))
      found.push_back(
          {{{matchup.config, cell.job, cell.name, parse_json(cell.matrix)}, "", "", "", "it was not run"},
           "'sweepctl retry {}' runs what is left"});
  }
}

}  // namespace

std::vector<Unmeasured> unmeasured_figures(const Sides& sides, const std::vector<Series>& series,
                                           const std::vector<Comparison>& rows) {
  std::vector<Unmeasured> found;
  for (std::size_t at = 0; at < sides.matchups.size(); ++at)
    add_unmeasured(found, sides, sides.matchups[at], Coverage(sides, at, series, rows));
  if (sides.before.empty()) return found;
  for (const Config& config : sides.spec.configs) {
    if (std::ranges::count(sides.matchups, config.name, &Matchup::config) == 0)
      found.push_back({{{config.name}, "", "", "", "the earlier run has no such config"},
                       "name its partner with --baseline"});
  }
  return found;
}

void add_omissions(ComparisonSummary& summary, const std::map<std::string, ConfigSamples>& configs,
                   RunId run) {
  constexpr std::size_t kMostListed = 1000;
  std::vector<LeftOutView>& listed = summary.left_out;
  for (const auto& [config, samples] : configs) {
    for (const auto& [key, one] : samples.left_out) {
      summary.faults += one.is_fault ? one.count : 0;
      listed.push_back({{config, one.job, one.cell, parse_json(one.matrix)},
                        run,
                        one.benchmark,
                        one.variant,
                        one.metric,
                        one.file,
                        one.reason,
                        one.is_fault,
                        one.count,
                        one.launches});
    }
  }
  std::ranges::stable_partition(listed, &LeftOutView::is_fault);
  listed.resize(std::min(listed.size(), kMostListed));
}

Strings unmatched_rules_of(Store& store, RunId run, const RunSpec& spec) {
  if (!spec.purpose.traits().runs_whole_jobs) return {};
  Strings sentences;
  for (const JobSpec& job : spec.jobs) {
    if (!job.rules.names_anything() || job.is_partial) continue;
    const NamesOfJob names = store.settings.names_of(run, job.name);
    if (!names.metrics.empty()) append(sentences, unmatched_rules(job.name, job.rules, names));
  }
  return sentences;
}

}  // namespace sweepd
