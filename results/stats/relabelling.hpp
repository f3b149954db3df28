// Westfall and Young's max-T test. It gives whole launches other labels, with all their benchmarks together,
// so it is exact for any noise and does not pay for the number of benchmarks.
#pragma once

#include "base/types.hpp"

namespace sweepd {

/// The logarithms of the launches of a baseline and its candidates.
struct LaunchTable {
  std::vector<std::size_t> sides;  ///< How many rows each has, in their order. The baseline is first.
  std::size_t columns = 0;
  std::vector<double> values;  ///< Row after row; NaN where a launch gave none.
  bool has_summary = false;    ///< The last column is then the mean of others.
  /// All sides then have a row for each round, and only the launches of one round may change places.
  bool has_only_pairs = false;
};

/// A candidate less the baseline, in one column.
struct Contrast {
  double difference = 0;
  double error = 0;    ///< Its standard error; 0 if there are too few values.
  double freedom = 0;  ///< The error's degrees of freedom.
  double fewest = 0;   ///< The values of the side that has fewer, or the pairs.
};

/// For each candidate in turn, all columns.
std::vector<Contrast> contrasts_in(const LaunchTable& table);

/// If the labels mean nothing, the chance is at most `risk` that any difference of `min_effect` or more is
/// above this many of its standard errors. Nothing if the launches are too few for that risk.
std::optional<double> critical_t(const std::vector<LaunchTable>& tables, double min_effect, double risk);

}  // namespace sweepd
