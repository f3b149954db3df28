// What an attempt has shown of its job's goals. It is stored with the attempt, so its keys never change.
#pragma once

#include <array>
#include <optional>

#include "sweeps/spec/series_rules.hpp"

namespace sweepd {

/// For each of a job's targets, in its unit: the worst of the launch's benchmarks, if it gave any.
using TargetValues = std::vector<std::optional<double>>;

/// What a race goes by.
struct RaceFigure {
  double value = 0;  ///< The geometric mean, where the launch gave several benchmarks.
  std::string unit;
  Better better = Better::kHigher;
  std::size_t benchmarks = 1;
};
SWEEPD_DECLARE_JSON(RaceFigure);

/// One launch of a search for a capacity.
struct LoadProbe {
  std::int64_t attempt = 0;
  double load = 0;
  std::string miss;  ///< How it missed the targets. Empty if it met them.
  TargetValues values;
  bool has_failed = false;  ///< In a way that need have nothing to do with the load.

  [[nodiscard]] bool is_met() const { return miss.empty(); }
};
SWEEPD_DECLARE_JSON(LoadProbe);

enum class SearchState { kOpen, kFound, kLowestMisses, kHighestMeets };
constexpr auto names_of(SearchState /*tag*/) {
  return std::array{"open", "found", "lowest-misses", "highest-meets"};
}

/// The search of one config, cell and round, as far as it has come.
struct LoadSearch {
  std::optional<double> guess;
  double offset = 0;  ///< Of its ladder of loads, as a fraction of one step.
  std::vector<LoadProbe> probes;
  SearchState state = SearchState::kOpen;
  /// The load to try next, or else the capacity, or else the end of the range that the capacity lies beyond.
  double load = 0;
};
SWEEPD_DECLARE_JSON(LoadSearch);

struct GoalRecord {
  TargetValues values;
  std::optional<RaceFigure> figure;
  std::optional<LoadSearch> search;
  std::string unusable;  ///< Why a launch that succeeded has no values.

  [[nodiscard]] bool is_search_in(SearchState state) const { return search && search->state == state; }
  /// How often the job was launched for it.
  [[nodiscard]] std::size_t launches() const { return search ? search->probes.size() : 1; }
};
SWEEPD_DECLARE_JSON(GoalRecord);

enum class TargetState { kMissed, kUnknown, kMet };
constexpr auto names_of(TargetState /*tag*/) { return std::array{"missed", "unknown", "met"}; }

}  // namespace sweepd
