#pragma once

#include <cmath>
#include "results/stats/comparison.hpp"
#include "results/stats/early_intervals.hpp"

namespace sweepd {

/// Gives two sides' logarithms their estimate, interval and verdict, and says what more rounds could do.
class Judge {
 public:
  Judge(const ComparisonRules& rules, const EarlyIntervals& early) : rules_(rules), early_(early) {}

  struct Evidence {
    std::vector<Launch> before;
    std::vector<Launch> after;
    Better better = Better::kLower;  ///< For the logarithms.
    double rank_risk = 0;
    double last_risk = 0;  ///< That of an alarm at the last look.
  };
  /// The row has its matchup and its series.
  void judge(Comparison& row, const Matchup& matchup, const Evidence& evidence);

 private:
  /// The most telling of the intervals that hold together with those of all other rows.
  std::optional<Shift> joint_shift(const Comparison& row, const Matchup& matchup, const Evidence& evidence,
                                   const Shift& own);
  bool may_settle(const Comparison& row, const Matchup& matchup, const Evidence& evidence);

  const ComparisonRules& rules_;
  const EarlyIntervals& early_;
  double min_effect_ = std::log1p(rules_.min_effect);
  ShiftEstimator estimator_;
  std::map<double, double> bounds_;
};

}  // namespace sweepd
