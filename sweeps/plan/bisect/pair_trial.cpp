#include "sweeps/plan/bisect/pair_trial.hpp"

#include <algorithm>
#include <cmath>

namespace sweepd {
namespace {

constexpr std::size_t kFewestToConfirm = 5;
constexpr std::size_t kMostToConfirm = 30;
constexpr std::size_t kFewestToVerify = 3;
constexpr std::size_t kMostToVerify = 20;
/// A hang is dear, and seldom a matter of luck.
constexpr std::size_t kFewestForHang = 2;
/// As logarithms of likelihood ratios. A pair that does not differ passes about once in a thousand.
constexpr double kProof = 6.9;
constexpr double kDisproof = -4.6;
constexpr double kHint = 1.5;

/// The logarithm of the odds that the two sides fail at different rates, less what choosing the rates gains.
double odds_of_two_rates(const std::array<Values, 2>& sides) {
  const auto fit = [](const Values& values) {
    const NoiseModel chances = NoiseModel::of_chances();
    return chances.log_likelihood(values, chances.level_of(values));
  };
  Values pooled = sides[0];
  append(pooled, sides[1]);
  return fit(sides[0]) + fit(sides[1]) - fit(pooled) - 0.5;
}

}  // namespace

PairTrial::PairTrial(const Evidence& evidence, std::string first, std::string second)
    : evidence_(evidence), points_{std::move(first), std::move(second)} {
  for (const Observation& observation : evidence.observations) {
    for (std::size_t side = 0; side < 2; ++side) {
      if (observation.probe.point != points_[side]) continue;
      if (observation.outcome == ProbeOutcome::kUnbuildable) unbuildable_ = points_[side];
      if (observation.probe.partner == points_[1 - side] && observation.outcome != ProbeOutcome::kSpoilt)
        launches_[side].push_back(&observation);
    }
  }
}

std::vector<Probe> PairTrial::next_launches() const {
  const std::size_t lead = launches_[0].size() % 2;
  return {{points_[lead], points_[1 - lead]}, {points_[1 - lead], points_[lead]}};
}

std::array<Values, 2> PairTrial::values_of(std::size_t test, Aspect aspect, std::size_t pairs) const {
  std::array<Values, 2> values;
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t at = 0; at < pairs; ++at) {
      if (const auto value = value_in(*launches_[side][at], test, aspect)) values[side].push_back(*value);
    }
  }
  return values;
}

std::size_t PairTrial::fewest_for_failure() const {
  const auto hangs = [](const std::vector<const Observation*>& side) {
    return side.size() >= kFewestForHang &&
           std::all_of(side.begin(), side.begin() + kFewestForHang,
                       [](const Observation* one) { return one->outcome == ProbeOutcome::kHung; });
  };
  return hangs(launches_[0]) || hangs(launches_[1]) ? kFewestForHang : kFewestToConfirm;
}

PairVerdict PairTrial::look(std::size_t test, const SearchRules& rules, std::size_t pairs) const {
  const double many_tests = std::log(static_cast<double>(std::max<std::size_t>(evidence_.tests, 1)));
  const auto [before, after] = values_of(test, Aspect::kCost, pairs);
  if (before.empty() && after.empty()) return {PairAnswer::kUnclear};
  const double more_failures =
      static_cast<double>(std::ssize(before) - std::ssize(after)) / static_cast<double>(pairs);
  const double failure_odds = odds_of_two_rates(values_of(test, Aspect::kFailure, pairs));
  const bool counts = rules.size_of(more_failures) > 0 && !evidence_.never_failed.contains(test);
  if (std::abs(more_failures) == 1 ||
      (failure_odds >= kProof + many_tests && (counts || before.empty() || after.empty())))
    return {counts ? PairAnswer::kDiffer : PairAnswer::kAlike, Aspect::kFailure, more_failures};
  if (std::min(before.size(), after.size()) < kFewestToConfirm) return {};
  const NoiseModel noise({&before, &after}, least_spread(rules.threshold));
  PairVerdict verdict{.change = noise.level_of(after) - noise.level_of(before),
                      .error = noise.error_of(before.size(), after.size())};
  const double size = rules.size_of(verdict.change);
  const bool is_significant = size > std::sqrt(9 + 2 * many_tests) * verdict.error;
  if (is_significant && size >= rules.threshold) verdict.answer = PairAnswer::kDiffer;
  const bool may_fail_more = counts && failure_odds > kHint && pairs < kMostToConfirm;
  if (size + (pairs == kMostToConfirm && is_significant ? 0 : 2 * verdict.error) < rules.threshold &&
      !may_fail_more)
    verdict.answer = PairAnswer::kAlike;
  return verdict;
}

PairVerdict PairTrial::confirm(std::size_t test, const SearchRules& rules) const {
  const std::size_t pairs = std::min(launches_[0].size(), launches_[1].size());
  for (std::size_t seen = fewest_for_failure(); seen <= std::min(pairs, kMostToConfirm); ++seen) {
    if (const PairVerdict verdict = look(test, rules, seen); verdict.answer != PairAnswer::kOpen)
      return verdict;
  }
  return {pairs >= kMostToConfirm ? PairAnswer::kUnclear : PairAnswer::kOpen};
}

PairVerdict PairTrial::verify(std::size_t test, Aspect aspect, const NoiseModel& noise,
                              double expected) const {
  const std::size_t pairs = std::min(launches_[0].size(), launches_[1].size());
  const std::array<Values, 2> sides = values_of(test, aspect, pairs);
  const PairAnswer undecided =
      pairs >= kMostToVerify || !unbuildable_.empty() ? PairAnswer::kUnclear : PairAnswer::kOpen;
  if (std::min(sides[0].size(), sides[1].size()) <
      (aspect == Aspect::kCost ? kFewestToVerify : fewest_for_failure()))
    return {undecided};
  // At its own best level, so that a host that has drifted since the search changes nothing.
  const auto fit = [&](double step) {
    Values pooled = sides[0];
    for (const double value : sides[1]) pooled.push_back(value - step);
    return noise.log_likelihood(pooled, noise.level_of(pooled));
  };
  const double odds = noise.is_of_chances() ? odds_of_two_rates(sides) : fit(expected) - fit(0);
  return {odds >= kProof      ? PairAnswer::kDiffer
          : odds <= kDisproof ? PairAnswer::kAlike
                              : undecided,
          aspect, noise.level_of(sides[1]) - noise.level_of(sides[0]),
          noise.error_of(sides[0].size(), sides[1].size())};
}

}  // namespace sweepd
