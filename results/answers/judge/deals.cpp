#include "results/answers/judge/deals.hpp"

#include <algorithm>
#include <bit>

namespace sweepd {

std::vector<unsigned> all_deals(std::size_t launches) {
  std::vector<unsigned> deals;
  for (unsigned deal = 1U << (2 * launches); deal-- > 0;) {
    if (static_cast<std::size_t>(std::popcount(deal)) == launches) deals.push_back(deal);
  }
  return deals;
}

std::pair<AnswerLaunches, AnswerLaunches> dealt_sides(const AnswerLaunches& baseline,
                                                      const AnswerLaunches& config, std::size_t launches,
                                                      unsigned deal) {
  std::pair<AnswerLaunches, AnswerLaunches> sides;
  for (std::size_t at = 0; at < 2 * launches; ++at) {
    AnswerLaunches& side = (deal >> at & 1) != 0 ? sides.second : sides.first;
    side.push_back(at < launches ? baseline[at] : config[at - launches]);
  }
  return sides;
}

double chance_among(const std::vector<double>& scores_of_deals, double score) {
  // A tie must not be lost to the order of a sum.
  const auto as_high =
      std::ranges::count_if(scores_of_deals, [&](double one) { return one >= score * (1 - 1e-9); });
  return static_cast<double>(as_high) / static_cast<double>(scores_of_deals.size());
}

}  // namespace sweepd
