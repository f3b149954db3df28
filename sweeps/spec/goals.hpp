// A job's goals: the limits that it must keep, the highest load that keeps them, and its best cell.
#pragma once

#include "base/types.hpp"

namespace sweepd {

constexpr const char* kCapacityMetric = "capacity";

/// One limit of a job's `targets:`.
struct Target {
  std::string metric;  ///< A pattern.
  bool is_max = true;
  double limit = 0;
  std::string unit;  ///< As written. Empty for the metric's own.

  bool operator==(const Target&) const = default;

  [[nodiscard]] bool is_met_by(double value) const { return is_max ? value <= limit : value >= limit; }
  /// "at most 500 ms"
  [[nodiscard]] std::string shown_limit() const;
  /// "p99 is 612 ms, and must be at most 500 ms"
  [[nodiscard]] std::string shown_miss(double value) const;
};
SWEEPD_DECLARE_JSON(Target);

/// A job's `capacity:`.
struct CapacitySpec {
  std::string key;
  double from = 1;
  double to = 1;
  bool whole = false;

  /// "SWEEP_MATRIX_RATE"
  [[nodiscard]] std::string variable() const;
  /// "rate=12.5"
  [[nodiscard]] std::string name_of_load(double load) const;
};
SWEEPD_DECLARE_JSON(CapacitySpec);

/// As a job gets it: in plain digits, and without a point if it is whole.
std::string load_text(double load);

/// A job's `best:`.
struct RaceSpec {
  std::string metric;
  double within = 0.02;
  std::string per;  ///< A matrix key that the metric is divided by, or empty.
  // From the sweep's `repeat`, if it has one.
  int least_rounds = 1;
  int most_rounds = 0;

  /// The most launches of one config that may go into picking the winner.
  [[nodiscard]] std::size_t most_launches(std::size_t cells) const;
  /// How many it typically takes, at 2% noise.
  [[nodiscard]] std::size_t typical_launches(std::size_t cells) const;
};
SWEEPD_DECLARE_JSON(RaceSpec);

/// How often a race's winner is launched for its figure. Rounds on different hardware need more for a
/// verdict.
constexpr int fresh_launches(bool spreads_rounds) { return spreads_rounds ? 6 : 4; }

}  // namespace sweepd
