#include "results/trend/spikes.hpp"

#include <algorithm>
#include <cmath>

namespace sweepd {
namespace {

constexpr double kSmallestSpike = 0.02;

/// Each size is a tenth larger than the one before.
std::size_t rank_of_spike(double size, std::size_t sizes) {
  const double rank = std::log(std::max(size / kSmallestSpike, 1.0)) / std::log(1.1);
  return static_cast<std::size_t>(std::min(rank, static_cast<double>(sizes - 1)));
}

}  // namespace

void Spikes::add(std::span<const double> costs, double sign) {
  ++series_;
  for (std::size_t at = 1; at + 1 < costs.size(); ++at) {
    if (std::isnan(costs[at - 1] + costs[at] + costs[at + 1])) continue;
    ++values_;
    const double up = costs[at] - std::max(costs[at - 1], costs[at + 1]);
    const double size = std::max(up, std::min(costs[at - 1], costs[at + 1]) - costs[at]);
    if (size < kSmallestSpike) continue;
    for (std::size_t& count :
         std::span(counts_[(up > 0) == (sign > 0) ? 1 : 0]).first(rank_of_spike(size, kSizes) + 1))
      ++count;
  }
}

bool Spikes::may_explain(double shift, std::size_t nights) const {
  constexpr std::size_t kLongestSpike = 3;
  constexpr std::size_t kFewestSpikes = 3;
  constexpr double kRarePerYear = 0.5;
  if (nights > kLongestSpike) return false;
  const std::size_t alike = counts_[shift > 0 ? 1 : 0][rank_of_spike(0.8 * std::abs(shift), kSizes)];
  if (alike < kFewestSpikes) return false;
  const double rate = static_cast<double>(alike) / static_cast<double>(values_);
  return std::pow(rate, static_cast<double>(nights)) * static_cast<double>(series_) * 365 > kRarePerYear;
}

}  // namespace sweepd
