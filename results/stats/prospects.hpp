#pragma once

#include <map>

#include "results/stats/evidence.hpp"
#include "results/stats/looks.hpp"
#include "results/stats/matchup.hpp"
#include "results/stats/rank_interval.hpp"
#include "results/stats/rules.hpp"

namespace sweepd {

/// What the rounds that a run has left could do for a comparison. This only decides when to stop, so a wrong
/// guess costs time or a verdict, and never raises an error rate.
class Prospects {
 public:
  Prospects(const ComparisonRules& rules, const Looks& looks) : rules_(rules), looks_(looks) {}

  /// Where its estimate may end, and how precise that would be.
  struct Forecast {
    double estimate = 0;
    double drift = 0;       ///< The standard deviation of what the rounds left may add to it.
    double last_error = 0;  ///< Its standard error after the most rounds.
  };
  [[nodiscard]] Forecast forecast(const Matchup& matchup, const RowEvidence& evidence, double estimate) const;

  bool is_likely_to_confirm_change(const Forecast& forecast, const RowEvidence& evidence);
  /// Whether there is any real chance to rule out that loss, or else to confirm a change.
  bool may_decide(const Forecast& forecast, const RowEvidence& evidence, double max_loss);
  /// Whether the next look is likely to bring the comparison's own interval within the least change.
  bool is_nearly_unchanged(const RowEvidence& evidence, const Interval& own);

 private:
  /// In standard errors, for an interval by ranks after this many rounds.
  double bound(int rounds, double risk);

  const ComparisonRules& rules_;
  const Looks& looks_;
  std::map<std::pair<int, double>, double> bounds_;
};

}  // namespace sweepd
