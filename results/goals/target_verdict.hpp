#pragma once

#include "results/goals/goal_record.hpp"
#include "results/stats/rank_interval.hpp"
#include "sweeps/spec/goals.hpp"

namespace sweepd {

struct TargetVerdict {
  TargetState state = TargetState::kUnknown;
  std::optional<double> value;  ///< The median.
  std::optional<Interval> interval;
  std::size_t launches = 0;
  std::size_t misses = 0;  ///< Launches beyond the limit.
};

/// The chances that a typical launch is wrongly said to meet its target, and to miss it.
struct TargetRisks {
  double of_met = 0.05;
  double of_missed = 0.05;
};

/// Judges one of a job's targets by the values of some launches. One launch says nothing of their noise.
TargetVerdict judge_target(const std::vector<Target>& targets, std::size_t which,
                           const std::vector<TargetValues>& launches, const TargetRisks& risks);

/// Student's interval for the mean of two or more values, or of their logarithms if all are positive. It is
/// widened to hold their median. `risk` is two-sided.
Interval interval_of_typical(const std::vector<double>& values, double risk);

}  // namespace sweepd
