#pragma once

#include "daemon/analysis/messages.hpp"
#include "sweeps/plan/plan.hpp"

namespace sweepd {

struct RankedEntry {  // NOLINT(bugprone-exception-escape): as any holder of a Json.
  Json value;
  double median = 0;
  std::optional<double> ratio;
  std::optional<double> low;
  std::optional<double> high;
  Rank rank = Rank::kTied;
  std::size_t launches = 0;
  std::size_t failed = 0;  ///< Launches that gave no value.
  SWEEPD_FIELDS(value, median, ratio, low, high, rank, launches, failed);
};

/// Along `config`, its own is empty.
struct RankingView : SeriesView {
  std::vector<RankedEntry> entries;  ///< Best first.
  std::vector<Json> unranked;        ///< The values that failed in most of their launches, or lost requests.
  std::vector<Json> different_answers;  ///< The values that are not ranked for that reason.
  SWEEPD_FIELDS_AFTER(SeriesView, entries, unranked, different_answers);
};

struct RankingsView {
  std::int64_t run = 0;
  std::string along;
  double error_rate = 0;
  double min_effect = 0;
  std::vector<RankingView> rankings;
  Strings notes;
  SWEEPD_FIELDS(run, along, error_rate, min_effect, rankings, notes);
};

struct AskRankings {
  static constexpr auto kName = "rank";
  using Reply = RankingsView;
  RunName run;
  std::string along;
  Text min_effect;
  Strings metric;
  SWEEPD_FIELDS(run, along, min_effect, metric);
};

struct RankSettings : DatabaseReading {
  static constexpr auto kName = "rank";
  using Reply = RankingsView;
  std::int64_t run = 0;
  std::string along;
  std::optional<double> min_effect;
  Strings metrics;
  SWEEPD_FIELDS_AFTER(DatabaseReading, run, along, min_effect, metrics);
};

/// Gives a warning for each name in the jobs' rules that matches nothing.
struct CheckRules : DatabaseReading {
  static constexpr auto kName = "check-rules";
  using Reply = Strings;
  std::int64_t run = 0;
  SWEEPD_FIELDS_AFTER(DatabaseReading, run);
};

struct Unsettled {
  std::map<std::string, OpenCells> configs;
  std::set<std::string> preparing;
  int rounds_done = 0;
  int next_look = 0;
  std::size_t settled = 0;
  std::size_t comparisons = 0;
  SWEEPD_FIELDS(configs, preparing, rounds_done, next_look, settled, comparisons);
};

/// For the planner of `repeat: {min, max}`.
struct LookAtVerdicts : CompareRuns {
  static constexpr auto kName = "look";
  using Reply = Unsettled;
};

}  // namespace sweepd
