#include "results/answers/judge/deals.hpp"

#include <algorithm>
#include <bit>

namespace sweepd {

std::vector<Deal> all_deals(std::size_t launches) {
  std::vector<Deal> deals;
  for (unsigned of_config = 1U << (2 * launches); of_config-- > 0;) {
    if (static_cast<std::size_t>(std::popcount(of_config)) != launches) continue;
    Deal& deal = deals.emplace_back();
    for (std::size_t at = 0; at < 2 * launches; ++at) {
      std::vector<std::size_t>& side = (of_config >> at & 1) != 0 ? deal.config : deal.baseline;
      side.push_back(at);
    }
  }
  return deals;
}

double chance_among(const std::vector<double>& scores_of_deals, double score) {
  // A tie must not be lost to the order of a sum.
  const auto as_high =
      std::ranges::count_if(scores_of_deals, [&](double one) { return one >= score * (1 - 1e-9); });
  return static_cast<double>(as_high) / static_cast<double>(scores_of_deals.size());
}

}  // namespace sweepd
