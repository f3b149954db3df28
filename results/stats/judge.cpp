#include "results/stats/judge.hpp"

#include <algorithm>

namespace sweepd {
namespace {

constexpr double kMostRoundsAdvised = 1e6;

double width_of(const Interval& interval) { return interval.high - interval.low; }
bool excludes_zero(const Interval& interval) { return interval.low > 0 || interval.high < 0; }
Interval spanning(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

/// An interval narrows with the square root of the rounds.
int rounds_to_settle(double rounds, const Shift& own, const Interval& joint, double min_effect) {
  const double size = std::abs(own.estimate);
  const double excess = size >= min_effect ? width_of(joint) / 2 / std::max(size, 1e-9)
                                           : width_of(own.interval.value_or(joint)) / 2 /
                                                 std::max(min_effect - size, min_effect / 4);
  return static_cast<int>(
      std::ceil(std::clamp(rounds * excess * excess, rounds + 1, std::max(kMostRoundsAdvised, rounds + 1))));
}

}  // namespace

std::optional<Shift> Judge::joint_shift(const Comparison& row, const Matchup& matchup,
                                        const RowEvidence& evidence, const Shift& own) {
  std::optional<Shift> best;
  const auto consider = [&](double estimate, const Interval& interval) {
    const auto merit = [](const Interval& one) { return std::pair(excludes_zero(one), -width_of(one)); };
    if (!best || merit(interval) > merit(*best->interval)) best = {estimate, interval};
  };
  const auto ranked = shift_between(estimator_, matchup, evidence.before, evidence.after, rules_.is_paired,
                                    evidence.rank_risk);
  if (ranked && ranked->interval) consider(ranked->estimate, *ranked->interval);
  for (const Shift& early : early_.of(row.matchup, row.series)) {
    // So later rounds can take an early alarm back.
    Interval interval =
        spanning(*early.interval, own.interval.value_or(Interval{own.estimate, own.estimate}));
    // Relabelling vouches only for a difference that was large enough then.
    if (std::abs(early.estimate) < evidence.least_change && std::abs(own.estimate) >= evidence.least_change)
      interval = spanning(interval, {});
    consider(own.estimate, interval);
  }
  return best;
}

std::optional<Interval> Judge::judge(Comparison& row, const Matchup& matchup, const RowEvidence& evidence) {
  const auto own =
      shift_between(estimator_, matchup, evidence.before, evidence.after, rules_.is_paired, kErrorRate);
  if (!own) {
    row.note = "the two never gave a value on the same node";
    return std::nullopt;
  }
  const double reach = own->interval ? reach_of(*own->interval) + evidence.tick : HUGE_VAL;
  const bool is_unchanged = reach <= evidence.least_change;
  const auto joint = is_unchanged ? own : joint_shift(row, matchup, evidence, *own);
  row.log_ratio = joint.value_or(Shift{own->estimate});
  const double estimate = row.log_ratio->estimate;
  row.harm = evidence.harm_of(estimate);

  if (is_unchanged) {
    row.verdict = Verdict::kUnchanged;
  } else if (joint && excludes_zero(*joint->interval) && std::abs(estimate) >= evidence.least_change) {
    row.verdict = row.harm > 0 ? Verdict::kRegressed : Verdict::kImproved;
  } else {
    const auto rounds = static_cast<int>(evidence.rounds());
    row.is_too_early = !joint;
    if (!joint) {
      row.rounds_needed = std::max(fewest_rounds(matchup.spans_nodes), rounds + 1);
    } else if (evidence.tick < std::max(evidence.least_change, reach / 2) ||
               std::abs(estimate) >= evidence.least_change) {
      row.rounds_needed = rounds_to_settle(rounds, *own, *joint->interval, evidence.least_change);
    }
    if (reach < std::log(100)) row.within = std::expm1(reach);
  }
  return own->interval;
}

std::optional<double> Judge::most_harm(const Matchup& matchup, const RowEvidence& evidence, double risk) {
  const auto shift =
      shift_between(estimator_, matchup, evidence.before, evidence.after, rules_.is_paired, risk);
  if (!shift || !shift->interval) return std::nullopt;
  return std::max(evidence.harm_of(shift->interval->low), evidence.harm_of(shift->interval->high));
}

}  // namespace sweepd
