#include "results/stats/rank_interval.hpp"

#include <algorithm>
#include <cmath>

#include "results/stats/distributions.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// Pairs help only where whole rounds differ, and then they need little risk.
constexpr double kShareOfPairs = 0.1;

/// The k-th smallest, from 1, of all differences `after - before`, without listing them. Both are sorted.
double kth_difference(const std::vector<double>& before, const std::vector<double>& after, std::size_t k) {
  double low = after.front() - before.back();
  double high = after.back() - before.front();
  while (low < high) {
    const double middle = std::min(low / 2 + high / 2, std::nextafter(high, low));
    std::size_t count = 0;
    double below = low;
    double above = high;
    std::size_t first = 0;
    for (const double value : after) {
      while (first < before.size() && value - before[first] > middle) ++first;
      count += before.size() - first;
      if (first < before.size()) below = std::max(below, value - before[first]);
      if (first > 0) above = std::min(above, value - before[first - 1]);
    }
    if (count >= k) {
      high = below;
    } else {
      low = above;
    }
  }
  return low;
}

}  // namespace

int fewest_launches(double risk) {
  int count = 1;
  // The chance that one side lies wholly above the other by luck is 2 / (2n choose n).
  for (double chance = 1; chance > risk; ++count) chance *= (count + 1.0) / (4.0 * count + 2);
  return count;
}

// The pairs get a share of the risk, but only where they are enough to use it.
ShiftEstimator::Ranks ShiftEstimator::ranks_for(std::size_t before, std::size_t after, std::size_t pairs,
                                                double risk) {
  const auto [entry, is_new] = ranks_.try_emplace({before, after, pairs, risk});
  if (is_new && risk > 0) {
    const double of_pairs = kShareOfPairs * risk;
    entry->second.paired = sign_test_rank(pairs, of_pairs);
    entry->second.unpaired = rank_sum_rank(before, after, entry->second.paired > 0 ? risk - of_pairs : risk);
  }
  return entry->second;
}

Shift ShiftEstimator::estimate_from_pairs(std::vector<double> paired, double risk) {
  std::sort(paired.begin(), paired.end());
  const auto [entry, is_new] = ranks_.try_emplace({0, 0, paired.size(), risk});
  if (is_new) entry->second.paired = sign_test_rank(paired.size(), risk);
  const std::size_t rank = entry->second.paired;
  return {median_of(paired),
          rank == 0 ? std::nullopt : std::optional(Interval{paired[rank - 1], paired[paired.size() - rank]})};
}

Shift ShiftEstimator::estimate(std::vector<double> before, std::vector<double> after,
                               std::vector<double> paired, double risk) {
  for (std::vector<double>* values : {&before, &after, &paired}) std::sort(values->begin(), values->end());
  const std::size_t all = before.size() * after.size();
  const auto difference = [&](std::size_t k) { return kth_difference(before, after, k); };
  Shift shift{difference((all + 1) / 2) / 2 + difference(all / 2 + 1) / 2};
  const Ranks ranks = ranks_for(before.size(), after.size(), paired.size(), risk);
  if (ranks.unpaired == 0) return shift;
  const Interval apart{difference(ranks.unpaired), difference(all + 1 - ranks.unpaired)};
  shift.interval = apart;
  if (ranks.paired == 0) return shift;

  const Interval together{paired[ranks.paired - 1], paired[paired.size() - ranks.paired]};
  if (together.high - together.low < apart.high - apart.low) shift.estimate = median_of(paired);
  Interval both{std::max(apart.low, together.low), std::min(apart.high, together.high)};
  // Then one of them has missed, and there is no telling which.
  if (both.low > both.high) both = {std::min(apart.low, together.low), std::max(apart.high, together.high)};
  return {std::clamp(shift.estimate, both.low, both.high), both};
}

}  // namespace sweepd
