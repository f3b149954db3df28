#pragma once

#include "results/stats/comparison.hpp"

namespace sweepd {

/// From a pattern of benchmark names to a weight. The last that matches counts; the default is 1.
using Weights = std::vector<std::pair<std::string, double>>;

struct GeometricScore {
  /// The logarithm of how many times better the candidate is. Absent if the two have nothing in common.
  std::optional<Shift> log_score;
  std::size_t covered = 0;  ///< The series that both have,
  std::size_t known = 0;    ///< of those that either has.
  Strings not_positive;     ///< Benchmarks that fell to zero or below, where a mean of ratios has no meaning.
};

/// Each round's mean is one sample, since the benchmarks of a launch share its luck.
GeometricScore geometric_score(const std::vector<Series>& series, const Matchup& matchup,
                               const Weights& weights, bool is_paired, double risk);

}  // namespace sweepd
