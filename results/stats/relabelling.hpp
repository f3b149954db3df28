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
  /// The first columns are this many benchmarks. The rest, such as their mean, are not as noisy as those.
  std::size_t benchmarks = 0;
  std::vector<double> least_changes;  ///< By column: the smallest difference that counts.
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

/// If the labels mean nothing, the chance is at most `risk` that any difference that counts is
/// above this many of its standard errors. Nothing if the launches are too few for that risk.
std::optional<double> critical_t(const std::vector<LaunchTable>& tables, double risk);

}  // namespace sweepd
