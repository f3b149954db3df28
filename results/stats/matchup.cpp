#include "results/stats/matchup.hpp"

#include <algorithm>
#include <cmath>

#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// Stands in for a value of zero, which then ranks below all others.
constexpr double kNearlyZero = 1e-150;

}  // namespace

std::vector<double> values_of(const std::vector<Launch>& launches) {
  std::vector<double> values(launches.size());
  std::transform(launches.begin(), launches.end(), values.begin(),
                 [](const Launch& launch) { return launch.value; });
  return values;
}

std::vector<Launch> comparable_launches(const Matchup& matchup, std::size_t index, const Series& series,
                                        bool is_paired) {
  std::vector<Launch> launches = matchup.baseline->of(index);
  const int rounds = matchup.candidate->rounds_at(series.place);
  if (is_paired)
    std::erase_if(launches, [&](const Launch& launch) {
      return launch.block != matchup.candidate->block || launch.round > rounds;
    });
  return launches;
}

std::vector<Launch> logarithms(std::vector<Launch> launches) {
  for (Launch& launch : launches) launch.value = std::log(std::max(std::abs(launch.value), kNearlyZero));
  return launches;
}

std::vector<Launch> on_scale(std::vector<Launch> launches, const Scale& scale) {
  if (!scale.is_of_differences()) return logarithms(std::move(launches));
  for (Launch& launch : launches) launch.value = scale.position(launch.value);
  return launches;
}

double median_launch(const std::vector<Launch>& launches) { return median_of(values_of(launches)); }

std::vector<double> differences_in_rounds(const std::vector<Launch>& before,
                                          const std::vector<Launch>& after) {
  std::vector<double> differences;
  auto partner = before.begin();
  for (const Launch& launch : after) {
    while (partner != before.end() && partner->round < launch.round) ++partner;
    if (partner != before.end() && partner->round == launch.round)
      differences.push_back(launch.value - partner->value);
  }
  return differences;
}

std::optional<Shift> shift_between(ShiftEstimator& estimator, const Matchup& matchup,
                                   const std::vector<Launch>& before, const std::vector<Launch>& after,
                                   bool is_paired, double risk) {
  std::vector<double> paired = is_paired ? differences_in_rounds(before, after) : std::vector<double>();
  if (!matchup.spans_nodes)
    return estimator.estimate(values_of(before), values_of(after), std::move(paired), risk);
  return paired.empty() ? std::nullopt
                        : std::optional(estimator.estimate_from_pairs(std::move(paired), risk));
}

}  // namespace sweepd
