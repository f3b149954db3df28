#pragma once

// Operations on a read-only connection to the database. Each returns the JSON that clients get, whose
// keys may be added to but never renamed.

#include "base/json.hpp"
#include "daemon/worker/messages.hpp"
#include "db/store.hpp"
#include "results/stats/comparison.hpp"

namespace sweepd {

Json compare_runs(const AnalysisRequest& request);
/// For the planner of `repeat: {min, max}`: `unsettled`, `rounds_done` and `next_look`.
Json look_at_verdicts(const AnalysisRequest& request);
Json score_run(const AnalysisRequest& request);
BisectionReply advance_bisection(const AnalysisRequest& request);
Json history_of_sweep(const AnalysisRequest& request);
/// As text, which the daemon passes on without parsing it.
std::string report_data(const AnalysisRequest& request);
Json tally_database(const AnalysisRequest& request);

/// One series of one config over the runs that have it.
struct Track {
  std::vector<RunId> runs;
  std::vector<double> values;
  Json change_points = Json::array();
};
struct History {
  std::map<std::pair<std::string, std::size_t>, Track> tracks;  ///< By config and series.
  std::size_t shortest_level = 0;
};
History read_history_of(Store& store, SampleReader& samples, const std::vector<RunRow>& runs,
                        const AnalysisRequest& request);

/// The request's one or two, the earlier first.
std::vector<RunId> runs_compared(const AnalysisRequest& request);

/// The two sides of each comparison: a run's configs and its baseline, or one config in two runs.
struct Sides {
  Sides(Store& store, SampleReader& reader, const AnalysisRequest& request);
  Sides(const Sides&) = delete;
  Sides& operator=(const Sides&) = delete;

  RunSpec spec;
  std::string baseline;
  std::map<std::string, ConfigSamples> before;  ///< Of the earlier run, if there are two.
  std::map<std::string, ConfigSamples> after;
  std::vector<Matchup> matchups;
  Strings baseline_configs;  ///< For each matchup.
  ComparisonRules rules;
  Strings notes;
};

/// A comparison's JSON, less its rows.
Json comparison_summary(Store& store, const AnalysisRequest& request, const Sides& sides,
                        const std::vector<Comparison>& rows);
Json comparison_view(const Comparison& row, const Matchup& matchup, const Series& series);
/// `config`, `job`, `cell`, `matrix`, `benchmark`, `variant`, `metric`, `unit` and `better`.
Json series_view(const std::string& config, const Series& series);
/// Sets `key`, "low" and "high" from logarithms. They are null where there is none, or one side is zero.
void set_ratio(Json& view, const char* key, const std::optional<Shift>& log_ratio);

}  // namespace sweepd
