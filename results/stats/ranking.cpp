#include "results/stats/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "results/stats/distributions.hpp"
#include "results/stats/matchup.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// Two-sided, of which only one side can call an entry worse.
double risk_of_contest(std::size_t entries, double risk) {
  return 2 * risk / static_cast<double>(std::max<std::size_t>(entries, 2) - 1);
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Student's interval for the last sample's mean, less the first's if there are two.
Interval interval_of_means(const std::vector<std::vector<double>>& samples, double risk) {
  double variance = 0;
  double freedom = 0;
  for (const std::vector<double>& sample : samples) {
    const auto count = static_cast<double>(sample.size());
    const double mean = mean_of(sample);
    for (const double value : sample)
      variance += (value - mean) * (value - mean) / count / std::max(count - 1, 1.0);
    freedom += count - 1;
  }
  const double centre = mean_of(samples.back()) - (samples.size() > 1 ? mean_of(samples.front()) : 0);
  const double reach = students_t_bound(std::max(freedom, 1.0), risk) * std::sqrt(variance);
  return {centre - reach, centre + reach};
}

// Where several entries tie for best, any of them may beat any other. So the interval is widened until it
// also holds for all pairs, by ranks or, while those are too few, by Student's t. That only takes verdicts
// away.
std::optional<Interval> contest(const std::vector<Launch>& best, const std::vector<Launch>& other,
                                std::size_t entries, const RankingRules& rules, ShiftEstimator& estimator) {
  const std::vector<double> pairs =
      rules.is_paired ? differences_in_rounds(best, other) : std::vector<double>();
  if (rules.has_only_pairs && pairs.empty()) return std::nullopt;
  const auto by_ranks = [&](double risk) {
    return (rules.has_only_pairs ? estimator.estimate_from_pairs(pairs, risk)
                                 : estimator.estimate(values_of(best), values_of(other), pairs, risk))
        .interval;
  };
  const double risk = risk_of_contest(entries, rules.risk);
  const std::optional<Interval> own = by_ranks(risk);
  if (!own) return std::nullopt;
  const double shared_risk = risk / static_cast<double>(entries);
  Interval wide = interval_of_means(rules.has_only_pairs ? std::vector<std::vector<double>>{pairs}
                                                         : std::vector{values_of(best), values_of(other)},
                                    shared_risk);
  wide = by_ranks(shared_risk).value_or(wide);
  return Interval{std::min(own->low, wide.low), std::max(own->high, wide.high)};
}

}  // namespace

std::vector<Placing> rank_entries(const std::vector<std::vector<Launch>>& entries, const RankingRules& rules,
                                  ShiftEstimator& estimator) {
  const double worse_side = rules.better == Better::kHigher ? -1 : 1;
  std::vector<Placing> placings;
  bool are_positive = true;
  for (const std::vector<Launch>& launches : entries) {
    placings.push_back({placings.size(), median_of(values_of(launches))});
    for (const Launch& launch : launches) are_positive &= launch.value > 0;
  }
  std::stable_sort(placings.begin(), placings.end(), [&](const Placing& a, const Placing& b) {
    return worse_side * a.median < worse_side * b.median;
  });
  const auto scaled = [&](const Placing& placing) {
    std::vector<Launch> launches = entries[placing.entry];
    for (Launch& launch : launches) launch.value = are_positive ? std::log(launch.value) : launch.value;
    return launches;
  };
  Placing& best = placings.front();
  best.rank = Rank::kBest;
  for (Placing& placing : placings) {
    if (are_positive) placing.ratio = placing.median / best.median;
    if (&placing == &best) continue;
    const std::optional<Interval> shift =
        contest(scaled(best), scaled(placing), entries.size(), rules, estimator);
    if (!shift) {
      placing.rank = Rank::kUnknown;
      continue;
    }
    const bool matters = std::abs(placing.median - best.median) > rules.min_effect * std::abs(best.median);
    if (matters && (worse_side > 0 ? shift->low > 0 : shift->high < 0)) placing.rank = Rank::kWorse;
    if (placing.ratio)
      placing.interval = {std::min(std::exp(shift->low), *placing.ratio),
                          std::max(std::exp(shift->high), *placing.ratio)};
  }
  return placings;
}

int rounds_to_rank(std::size_t entries, const RankingRules& rules) {
  const double risk = risk_of_contest(entries, rules.risk);
  return rules.has_only_pairs ? static_cast<int>(std::ceil(std::log2(2 / risk))) : fewest_launches(risk);
}

}  // namespace sweepd
