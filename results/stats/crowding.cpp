#include "results/stats/crowding.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace sweepd {

// One slope for all cells, each about its own mean.
std::optional<Crowding> find_crowding(const std::vector<std::vector<Crowd>>& cells, double least_loss) {
  constexpr double kRiskOfSlope = 0.001;
  Crowding found{INFINITY, 0};
  double busy_squares = 0;
  double cost_squares = 0;
  double products = 0;
  double freedom = -1;
  for (const std::vector<Crowd>& rounds : cells) {
    if (rounds.size() < 2) continue;
    const auto count = static_cast<double>(rounds.size());
    Crowd mean;
    for (const Crowd& one : rounds) mean = {mean.busy + one.busy / count, mean.cost + one.cost / count};
    for (const Crowd& one : rounds) {
      busy_squares += std::pow(one.busy - mean.busy, 2);
      cost_squares += std::pow(one.cost - mean.cost, 2);
      products += (one.busy - mean.busy) * (one.cost - mean.cost);
      found = {std::min(found.fewest, one.busy), std::max(found.most, one.busy)};
    }
    freedom += count - 1;
  }
  if (freedom < 2 || found.most - found.fewest < 0.5 || !(busy_squares > 0)) return std::nullopt;
  const double slope = products / busy_squares;
  const double error = std::sqrt(std::max(0.0, cost_squares - slope * products) / freedom / busy_squares);
  found.loss = slope * (found.most - found.fewest);
  return found.loss >= least_loss &&
                 slope > quantile(boost::math::students_t(freedom), 1 - kRiskOfSlope) * error
             ? std::optional(found)
             : std::nullopt;
}

}  // namespace sweepd
