#include "results/stats/prospects.hpp"

#include <algorithm>
#include <cmath>

#include "results/stats/distributions.hpp"
#include "results/stats/noise.hpp"

namespace sweepd {
namespace {

/// An interval by ranks is about this much wider than one by Student's t.
constexpr double kCostOfRanks = 1.05;
// How much luck to hope for, in standard deviations. Stopping too soon costs more than a round does.
constexpr double kLikelyLuck = 1;
constexpr double kPossibleLuck = 2;

}  // namespace

double Prospects::bound(int rounds, double risk) {
  if (risk <= 0) return HUGE_VAL;
  const auto [entry, is_new] = bounds_.try_emplace({rounds, risk});
  if (is_new) entry->second = kCostOfRanks * students_t_bound(2.0 * std::max(rounds, 2) - 2, risk);
  return entry->second;
}

Prospects::Forecast Prospects::forecast(const Matchup& matchup, const RowEvidence& evidence,
                                        double estimate) const {
  const double error = typical_error(matchup, evidence.before, evidence.after, rules_.is_paired);
  const double done = std::min(1.0, evidence.rounds() / rules_.most_rounds);
  // A spread that is taken from a few launches is often too large, so this hopes for a smaller one.
  const double hope = 1 - (1 - done) / std::sqrt(4 * evidence.rounds());
  return {estimate, error * std::sqrt(1 - done), hope * error * std::sqrt(done)};
}

bool Prospects::is_likely_to_confirm_change(const Forecast& forecast, const RowEvidence& evidence) {
  const double size = std::abs(forecast.estimate) + kLikelyLuck * forecast.drift;
  return size >= evidence.least_change &&
         size >= bound(rules_.most_rounds, evidence.last_risk) * forecast.last_error;
}

bool Prospects::may_decide(const Forecast& forecast, const RowEvidence& evidence, double max_loss) {
  const double luck = kPossibleLuck * forecast.drift;
  const double margin =
      bound(rules_.most_rounds, looks_.ruling_out_risk(rules_.most_rounds)) * forecast.last_error;
  if (evidence.harm_of(forecast.estimate) - luck + margin + evidence.tick < max_loss) return true;
  const double size = std::abs(forecast.estimate) + luck;
  return size >= evidence.least_change &&
         size >= bound(rules_.most_rounds, evidence.last_risk) * forecast.last_error;
}

bool Prospects::is_nearly_unchanged(const RowEvidence& evidence, const Interval& own) {
  // An interval that has just missed was probably unlucky, and shrinks by more than the usual.
  constexpr double kReturnToUsual = 0.82;
  const auto rounds = static_cast<int>(evidence.rounds());
  const int next = looks_.next_after(rounds).value_or(rounds);
  const double shrink = kReturnToUsual * bound(next, kErrorRate) / bound(rounds, kErrorRate) *
                        std::sqrt(evidence.rounds() / next);
  return reach_of(own) * shrink + evidence.tick <= evidence.least_change;
}

}  // namespace sweepd
