#include "results/goals/target_verdict.hpp"

#include <algorithm>
#include <cmath>

#include "results/stats/distributions.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// Where there are launches enough for ranks, those have half the risk, as a few slow launches do not widen
/// their interval. A value that can be zero, such as an error rate, counts with all its size.
Interval interval_for_target(std::vector<double> values, double risk) {
  std::ranges::sort(values);
  const std::size_t rank = values.front() > 0 ? sign_test_rank(values.size(), risk / 2) : 0;
  if (rank == 0) return interval_of_typical(values, risk);
  const Interval of_mean = interval_of_typical(values, risk / 2);
  return {std::max(of_mean.low, values[rank - 1]), std::min(of_mean.high, values[values.size() - rank])};
}

}  // namespace

Interval interval_of_typical(const std::vector<double>& values, double risk) {
  const double least = std::ranges::min(values);
  if (least == std::ranges::max(values)) return {least, least};
  std::vector<double> scaled = values;
  for (double& value : scaled) value = least > 0 ? std::log(value) : value;
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : scaled) mean += value / count;
  double variance = 0;
  for (const double value : scaled) variance += (value - mean) * (value - mean) / (count - 1);
  const double reach = students_t_bound(count - 1, risk) * std::sqrt(variance / count);
  Interval interval{mean - reach, mean + reach};
  if (least > 0) interval = {std::exp(interval.low), std::exp(std::min(interval.high, 700.0))};
  if (least == 0) interval.low = std::max(interval.low, 0.0);
  const double median = median_of(values);
  return {std::min(interval.low, median), std::max(interval.high, median)};
}

TargetVerdict judge_target(const std::vector<Target>& targets, std::size_t which,
                           const std::vector<TargetValues>& launches, const TargetRisks& risks) {
  const Target& target = targets.at(which);
  TargetVerdict verdict;
  std::vector<double> values;
  for (const TargetValues& launch : launches) {
    const std::optional<double> value = which < launch.size() ? launch[which] : std::nullopt;
    if (!value) continue;
    values.push_back(*value);
    if (!target.is_met_by(*value)) ++verdict.misses;
  }
  verdict.launches = values.size();
  if (!values.empty()) verdict.value = median_of(values);
  if (values.size() < 2) return verdict;

  // Each end has the risk of the verdict that it can give.
  const Interval for_met = interval_for_target(values, 2 * risks.of_met);
  const Interval for_missed = interval_for_target(values, 2 * risks.of_missed);
  const double worst = target.is_max ? for_met.high : for_met.low;
  const double best = target.is_max ? for_missed.low : for_missed.high;
  verdict.interval = {std::min(best, worst), std::max(best, worst)};
  if (target.is_met_by(worst)) verdict.state = TargetState::kMet;
  if (!target.is_met_by(best)) verdict.state = TargetState::kMissed;
  return verdict;
}

}  // namespace sweepd
