#include "results/goals/race_estimates.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// A standard deviation that slow launches do not move.
double robust_noise(const std::vector<std::vector<double>>& costs) {
  std::vector<double> steps;
  for (const std::vector<double>& own : costs) {
    for (std::size_t at = 1; at < own.size(); ++at) steps.push_back(std::abs(own[at] - own[at - 1]));
  }
  return steps.empty() ? 0 : median_of(steps) * kDeviationsPerDeparture / std::numbers::sqrt2;
}

/// Of two launches that disagree it keeps the better, as accidents make launches worse. Of more it leaves out
/// at most a quarter, so that a cell which is often slow pays for it.
std::vector<double> without_accidents(std::vector<double> costs, double far) {
  if (costs.size() == 2 && std::abs(costs[0] - costs[1]) > far) return {std::ranges::min(costs)};
  if (costs.size() <= 2) return costs;
  const double median = median_of(costs);
  const auto distance = [median](double cost) { return std::abs(cost - median); };
  std::ranges::sort(costs, {}, distance);
  const std::size_t fewest = costs.size() - std::max<std::size_t>(costs.size() / 4, 1);
  while (costs.size() > fewest && distance(costs.back()) > far) costs.pop_back();
  return costs;
}

}  // namespace

double RaceEstimates::error_between(std::size_t one, std::size_t other) const {
  return std::sqrt(cells[one].variance + cells[other].variance);
}

RaceEstimates estimate_costs(const std::vector<std::vector<double>>& costs, double within) {
  // As many launches' worth of trust in the shared noise, against a cell's own.
  constexpr double kWeightOfShared = 4;
  const double far = std::max(5 * robust_noise(costs), 3 * within);
  RaceEstimates estimates;
  std::vector<double> squares;
  double all_squares = 0;
  for (const std::vector<double>& own : costs) {
    const std::vector<double> kept = without_accidents(own, far);
    CellEstimate& cell = estimates.cells.emplace_back(CellEstimate{.launches = kept.size()});
    for (const double cost : kept) cell.cost += cost / static_cast<double>(kept.size());
    double& sum = squares.emplace_back();
    for (const double cost : kept) sum += (cost - cell.cost) * (cost - cell.cost);
    all_squares += sum;
    estimates.freedom += std::max(static_cast<double>(kept.size()) - 1, 0.0);
  }

  const double shared = all_squares / std::max(estimates.freedom, 1.0);
  for (std::size_t at = 0; at < costs.size(); ++at) {
    const auto count = static_cast<double>(estimates.cells[at].launches);
    if (count == 0) continue;
    const double own = (kWeightOfShared * shared + squares[at]) / (kWeightOfShared + count - 1);
    estimates.cells[at].variance = std::max(shared, own) / count;
  }
  return estimates;
}

}  // namespace sweepd
