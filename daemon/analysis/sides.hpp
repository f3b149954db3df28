#pragma once

// From stored runs to comparisons, for the workers of any feature.

#include <optional>

#include "daemon/analysis/messages.hpp"
#include "db/database.hpp"
#include "db/sample_reader.hpp"
#include "db/store.hpp"
#include "results/stats/along.hpp"
#include "results/stats/comparison.hpp"
#include "results/stats/rank_interval.hpp"
#include "results/stats/samples.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// The request's one or two, the earlier first.
std::vector<RunId> runs_compared(const CompareRuns& request);

/// The two sides of each comparison: a run's configs and its baseline, or one config in two runs.
struct Sides {
  Sides(Store& store, SampleReader& reader, const CompareRuns& request);
  Sides(const Sides&) = delete;
  Sides& operator=(const Sides&) = delete;

  /// For what goes on to show the run's main series, once they have been compared.
  void forget_tails();

  RunSpec spec;
  std::string baseline;
  std::map<std::string, ConfigSamples> before;  ///< Of the earlier run, if there are two.
  std::map<std::string, ConfigSamples> after;
  std::vector<Matchup> matchups;
  Strings baseline_configs;  ///< For each matchup.
  ComparisonRules rules;
  Strings notes;
};

std::vector<PlannedCell> planned_cells(const RunSpec& spec);
/// Those of the series that are none of its planned cells.
std::set<std::size_t> places_outside(const RunSpec& spec, const std::vector<Series>& series);
/// `own` is what that config calls it.
SeriesView series_view(const std::string& config, const Series& series, const SeriesName* own = nullptr);
ComparisonRow comparison_row(const Comparison& row, const Matchup& matchup, const Series& series);
/// Each is absent where there is none, or one side is zero.
struct Ratio {
  std::optional<double> estimate;
  std::optional<double> low;
  std::optional<double> high;
};
Ratio ratio_of(const std::optional<Shift>& log_ratio);

}  // namespace sweepd
