#include "results/stats/judge.hpp"

#include <algorithm>

#include "results/stats/distributions.hpp"
#include "results/stats/noise.hpp"

namespace sweepd {
namespace {

constexpr double kMostRoundsAdvised = 1e6;
/// An interval by ranks is about this much wider than one by Student's t.
constexpr double kCostOfRanks = 1.05;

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
                                        const Evidence& evidence, const Shift& own) {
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
    if (std::abs(early.estimate) < min_effect_ && std::abs(own.estimate) >= min_effect_)
      interval = spanning(interval, {});
    consider(own.estimate, interval);
  }
  return best;
}

// It hopes for half a standard error of luck, as stopping too soon costs more than a round does.
bool Judge::may_settle(const Comparison& row, const Matchup& matchup, const Evidence& evidence) {
  const auto rounds = static_cast<double>(std::min(evidence.before.size(), evidence.after.size()));
  if (rules_.most_rounds <= rounds) return false;
  if (row.is_too_early) return true;
  const auto bound = [&](double risk) {
    const auto [entry, is_new] = bounds_.try_emplace(risk);
    if (is_new) entry->second = kCostOfRanks * students_t_bound(2.0 * rules_.most_rounds - 2, risk);
    return entry->second;
  };
  const double error = typical_error(matchup, evidence.before, evidence.after, rules_.is_paired);
  const double last_error = error * std::sqrt(rounds / rules_.most_rounds);
  const double luck = error / 2 * (1 - rounds / rules_.most_rounds);
  const double size = std::abs(row.log_ratio->estimate);
  return std::max(size - luck, 0.0) + bound(kErrorRate) * last_error <= min_effect_ ||
         size + luck >= std::max(min_effect_, bound(evidence.last_risk) * last_error);
}

void Judge::judge(Comparison& row, const Matchup& matchup, const Evidence& evidence) {
  const auto own =
      shift_between(estimator_, matchup, evidence.before, evidence.after, rules_.is_paired, kErrorRate);
  if (!own) {
    row.note = "the two never gave a value on the same node";
    return;
  }
  const double reach = own->interval ? std::max(-own->interval->low, own->interval->high) : HUGE_VAL;
  const bool is_unchanged = reach <= min_effect_;
  const auto joint = is_unchanged ? own : joint_shift(row, matchup, evidence, *own);
  row.log_ratio = joint.value_or(Shift{own->estimate});
  const double estimate = row.log_ratio->estimate;
  row.harm = evidence.better == Better::kUnknown ? std::abs(estimate)
             : evidence.better == Better::kLower ? estimate
                                                 : -estimate;
  if (is_unchanged) {
    row.verdict = Verdict::kUnchanged;
  } else if (joint && excludes_zero(*joint->interval) && std::abs(estimate) >= min_effect_) {
    row.verdict = row.harm > 0 ? Verdict::kRegressed : Verdict::kImproved;
  } else {
    const auto rounds = static_cast<int>(std::min(evidence.before.size(), evidence.after.size()));
    row.is_too_early = !joint;
    row.rounds_needed = joint ? rounds_to_settle(rounds, *own, *joint->interval, min_effect_)
                              : std::max(fewest_rounds(matchup.spans_nodes), rounds + 1);
    if (reach < std::log(100)) row.within = std::expm1(reach);
    row.may_settle = may_settle(row, matchup, evidence);
  }
}

}  // namespace sweepd
