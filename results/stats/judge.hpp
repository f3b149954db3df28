#pragma once

#include <optional>

#include "results/stats/comparison.hpp"
#include "results/stats/early_intervals.hpp"
#include "results/stats/evidence.hpp"

namespace sweepd {

/// Gives two sides their estimate, interval and verdict, and says how large a loss they leave possible.
class Judge {
 public:
  Judge(const ComparisonRules& rules, const EarlyIntervals& early) : rules_(rules), early_(early) {}

  /// The row has its matchup and its series. Gives the comparison's own 95% interval, if there is one.
  std::optional<Interval> judge(Comparison& row, const Matchup& matchup, const RowEvidence& evidence);

  /// The bad end of an interval by ranks, as a harm. Nothing if the launches are too few for that risk.
  std::optional<double> most_harm(const Matchup& matchup, const RowEvidence& evidence, double risk);

 private:
  /// The most telling of the intervals that hold together with those of all other rows.
  std::optional<Shift> joint_shift(const Comparison& row, const Matchup& matchup, const RowEvidence& evidence,
                                   const Shift& own);

  const ComparisonRules& rules_;
  const EarlyIntervals& early_;
  ShiftEstimator estimator_;
};

}  // namespace sweepd
