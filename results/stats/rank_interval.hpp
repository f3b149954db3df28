#pragma once

// Intervals for a shift between two samples that assume nothing about the shape of the noise.

#include <algorithm>
#include "base/types.hpp"

namespace sweepd {

struct Interval {
  double low = 0;
  double high = 0;
};

/// How far from zero it goes.
inline double reach_of(const Interval& interval) { return std::max(-interval.low, interval.high); }

struct Shift {
  double estimate = 0;
  /// Absent if there are too few values for that confidence.
  std::optional<Interval> interval;
};

/// The fewest values on each side that give an interval which misses with a chance of at most `risk`.
int fewest_launches(double risk);

/// Remembers the critical values that it has worked out.
class ShiftEstimator {
 public:
  /// How far `after` lies above `before`. `paired` holds the differences of values that were measured side
  /// by side, if any were. The interval misses with a chance of at most `risk`.
  Shift estimate(std::vector<double> before, std::vector<double> after, std::vector<double> paired,
                 double risk);

  /// From the differences alone. There must be one.
  Shift estimate_from_pairs(std::vector<double> paired, double risk);

 private:
  struct Ranks {
    std::size_t unpaired = 0;
    std::size_t paired = 0;
  };
  Ranks ranks_for(std::size_t before, std::size_t after, std::size_t pairs, double risk);

  std::map<std::tuple<std::size_t, std::size_t, std::size_t, double>, Ranks> ranks_;
};

}  // namespace sweepd
