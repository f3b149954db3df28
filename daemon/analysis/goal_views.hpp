// What a run has shown of its jobs' targets, capacities and races, as clients see it.
#pragma once

#include "daemon/api/views.hpp"
#include "results/goals/goal_record.hpp"

namespace sweepd {

/// It has one of `max` and `min`.
struct LimitView {
  std::string metric;
  Omitted<double> max;
  Omitted<double> min;
  std::string unit;
  std::string limit;  ///< "at most 500 ms"
  SWEEPD_FIELDS(metric, max, min, unit, limit);
};

/// One target in one cell. The figures are in the target's unit.
struct TargetView : JobCell {
  LimitView target;
  TargetState state = TargetState::kUnknown;
  std::optional<double> value;
  std::optional<double> low;
  std::optional<double> high;
  std::size_t launches = 0;
  std::size_t misses = 0;
  Text gap;  ///< Why a launch gave no value, if one did not.
  SWEEPD_FIELDS_AFTER(JobCell, target, state, value, low, high, launches, misses, gap);
};

struct LoadProbeView {
  int round = 1;
  double load = 0;
  Text miss;
  TargetValues values;
  SWEEPD_FIELDS(round, load, miss, values);
};

struct CapacityView : JobCell {
  std::string key;
  double from = 0;
  double to = 0;
  SearchState state = SearchState::kOpen;  ///< Of its middle round.
  std::optional<double> value;
  std::optional<double> low;
  std::optional<double> high;
  std::size_t rounds = 0;
  std::size_t rounds_below = 0;  ///< In which the lowest load missed.
  std::size_t rounds_above = 0;  ///< In which the highest load met the targets.
  bool has_lost_race = false;    ///< Its job is a race, in which this cell is no config's winner.
  std::vector<LimitView> targets;
  std::vector<LoadProbeView> probes;
  SWEEPD_FIELDS_AFTER(JobCell, key, from, to, state, value, low, high, rounds, rounds_below, rounds_above,
                      has_lost_race, targets, probes);
};

/// Best first.
enum class CellFate { kWinner, kTied, kUnknown, kWorse, kOut, kUntried };
constexpr auto names_of(CellFate /*tag*/) {
  return std::array{"winner", "tied", "unknown", "worse", "out", "untried"};
}

struct RacedCellView {  // NOLINT(bugprone-exception-escape): as any holder of a Json.
  std::string cell;
  Json matrix;
  CellFate state = CellFate::kUntried;
  std::optional<double> value;  ///< As the race saw it, which flatters those in front.
  std::size_t launches = 0;
  Text reason;
  SWEEPD_FIELDS(cell, matrix, state, value, launches, reason);
};

struct KeyView {
  std::string key;
  bool mattered = false;
  double loss = 0;
  bool puts_cells_out = false;
  SWEEPD_FIELDS(key, mattered, loss, puts_cells_out);
};

struct BestView {  // NOLINT(bugprone-exception-escape): as any holder of a Json.
  std::string config;
  std::string job;
  std::string metric;
  std::string unit;
  Better better = Better::kHigher;
  double within = 0;
  Text per;
  Json winner;  ///< Its matrix. Null if no cell can win.
  // From its fresh launches, so absent until it has had some.
  std::optional<double> value;
  std::optional<double> low;
  std::optional<double> high;
  bool is_settled = false;
  Text why_unsettled;
  std::vector<Json> tied;
  std::size_t launches = 0;
  std::vector<KeyView> keys;
  std::vector<RacedCellView> cells;  ///< Best first.
  std::string summary;
  SWEEPD_FIELDS(config, job, metric, unit, better, within, per, winner, value, low, high, is_settled,
                why_unsettled, tied, launches, keys, cells, summary);
};

struct GoalsView {
  std::vector<BestView> best;
  std::vector<CapacityView> capacities;
  std::vector<TargetView> targets;  ///< Worst first.
  SWEEPD_FIELDS(best, capacities, targets);
};

}  // namespace sweepd
