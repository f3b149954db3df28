#include "results/stats/far_launches.hpp"

#include <algorithm>
#include <cmath>

#include "results/stats/matchup.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// A far launch is this many times the least change from the median, and as many standard deviations.
constexpr double kFar = 5;

FarLaunches count_beyond(const std::vector<Launch>& launches, double centre, double distance) {
  FarLaunches far;
  for (const Launch& launch : launches) {
    if (launch.value > centre + distance) ++far.above;
    if (launch.value < centre - distance) ++far.below;
  }
  return far;
}

double log_of_mean(const std::vector<double>& logarithms) {
  const double largest = std::ranges::max(logarithms);
  double sum = 0;
  for (const double logarithm : logarithms) sum += std::exp(logarithm - largest);
  return largest + std::log(sum / static_cast<double>(logarithms.size()));
}

}  // namespace

Outskirts::Outskirts(const std::vector<Launch>& before, const std::vector<Launch>& after,
                     double least_change) {
  std::vector<double> all = values_of(before);
  for (const Launch& launch : after) all.push_back(launch.value);
  const double centre = median_of(all);
  for (double& value : all) value = std::abs(value - centre);
  const double distance = kFar * std::max(least_change, kDeviationsPerDeparture * median_of(all));
  of_baseline = count_beyond(before, centre, distance);
  of_candidate = count_beyond(after, centre, distance);
  is_lopsided = (of_baseline.above == 0) != (of_candidate.above == 0) ||
                (of_baseline.below == 0) != (of_candidate.below == 0) ||
                std::abs(log_of_mean(values_of(after)) - log_of_mean(values_of(before))) > least_change;
}

double rise_of_mean(std::vector<double> before, std::vector<double> after) {
  if (after.size() > 1) after.erase(std::ranges::max_element(after));
  const double highest = std::ranges::max(after);
  for (double& value : before) value = std::min(value, highest);
  return log_of_mean(after) - log_of_mean(before);
}

}  // namespace sweepd
