#include "results/answers/judge/joint_deals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "results/answers/judge/deals.hpp"

namespace sweepd {
namespace {

class JointDealer {
 public:
  JointDealer(const std::vector<AnswerPool>& pools, std::size_t sides, std::size_t launches)
      : sides_(sides), launches_(launches), order_(sides * launches) {
    std::iota(order_.begin(), order_.end(), 0);
    for (const AnswerPool& pool : pools) {
      if (pool.ruler->widest(pool.launches) > 1)
        by_sides_[pool.sides].emplace_back(*pool.ruler, pool.launches);
    }
  }

  void shuffle() { std::shuffle(order_.begin(), order_.end(), random_); }

  /// It sums over the configs, so that many wrong ones are more evidence than one, and not less.
  [[nodiscard]] double score() const {
    std::vector<double> largest(sides_, 1);
    for (const auto& [sides, tables] : by_sides_) {
      const std::vector<std::size_t> dealt = places_among(sides);
      const auto side = [&](std::size_t at) { return std::span(dealt).subspan(at * launches_, launches_); };
      for (const DistanceTable& table : tables) {
        for (std::size_t at = 1; at < sides.size(); ++at)
          largest[sides[at]] = std::max(largest[sides[at]], table.separation(side(0), side(at)));
      }
    }
    double sum = 0;
    for (const double separation : largest) sum += std::log(separation);
    return sum;
  }

 private:
  /// The deal, for a pool that has only those sides.
  [[nodiscard]] std::vector<std::size_t> places_among(const std::vector<std::size_t>& sides) const {
    std::vector<std::size_t> places;
    for (const std::size_t launch : order_) {
      const auto found = std::ranges::find(sides, launch / launches_);
      if (found != sides.end())
        places.push_back(static_cast<std::size_t>(found - sides.begin()) * launches_ + launch % launches_);
    }
    return places;
  }

  std::size_t sides_;
  std::size_t launches_;
  std::vector<std::size_t> order_;
  std::map<std::vector<std::size_t>, std::vector<DistanceTable>> by_sides_;
  std::mt19937 random_{1};
};

}  // namespace

double chance_of_separations(const std::vector<AnswerPool>& pools, std::size_t sides, std::size_t launches) {
  constexpr std::size_t kRandomDeals = 1000;
  JointDealer dealer(pools, sides, launches);
  std::vector<double> scores;
  for (; scores.size() < kRandomDeals; dealer.shuffle()) scores.push_back(dealer.score());
  return chance_among(scores, scores.front());
}

}  // namespace sweepd
