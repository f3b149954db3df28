#include "results/stats/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "results/stats/distributions.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kShortestLevel = 2;

std::vector<double> jumps_in(const std::vector<double>& values) {
  std::vector<double> jumps;
  for (std::size_t at = 1; at < values.size(); ++at) jumps.push_back(std::abs(values[at] - values[at - 1]));
  return jumps;
}

/// From the jumps between neighbours, which steps hardly touch, less those that are steps or spikes.
double noise_in(const std::vector<double>& values) {
  std::vector<double> jumps = jumps_in(values);
  const double limit = 7 * median_of(jumps);
  std::erase_if(jumps, [&](double jump) { return jump > limit; });
  return std::sqrt(std::inner_product(jumps.begin(), jumps.end(), jumps.begin(), 0.0) /
                   static_cast<double>(2 * jumps.size()));
}

std::vector<double> without_spikes(const std::vector<double>& values, double noise) {
  std::vector<double> kept = values;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const auto first =
        values.begin() + static_cast<std::ptrdiff_t>(std::clamp<std::size_t>(at, 1, values.size() - 2) - 1);
    const double local = median_of({first, first + 3});
    if (std::abs(values[at] - local) > 3 * noise) kept[at] = local;
  }
  return kept;
}

/// Splits [first, end) where the two means differ most, for as long as that is more than `bound`.
void split_levels(const std::vector<double>& sums, std::size_t first, std::size_t end, double bound,
                  std::vector<std::size_t>& cuts) {
  double best = bound;
  std::size_t cut = 0;
  for (std::size_t at = first + kShortestLevel; at + kShortestLevel <= end; ++at) {
    const auto left = static_cast<double>(at - first);
    const auto right = static_cast<double>(end - at);
    const double contrast = std::abs((sums[end] - sums[at]) / right - (sums[at] - sums[first]) / left) /
                            std::sqrt(1 / left + 1 / right);
    if (contrast > best) std::tie(best, cut) = std::pair(contrast, at);
  }
  if (cut == 0) return;
  split_levels(sums, first, cut, bound, cuts);
  cuts.push_back(cut);
  split_levels(sums, cut, end, bound, cuts);
}

}  // namespace

std::vector<ChangePoint> find_change_points(const std::vector<double>& values, double min_effect,
                                            double risk) {
  if (values.size() < 2 * kShortestLevel || *std::min_element(values.begin(), values.end()) <= 0) return {};
  std::vector<double> logs(values.size());
  std::transform(values.begin(), values.end(), logs.begin(), [](double value) { return std::log(value); });
  const double noise = noise_in(logs);
  logs = without_spikes(logs, noise);
  std::vector<double> sums(logs.size() + 1);
  std::partial_sum(logs.begin(), logs.end(), sums.begin() + 1);

  // Neighbouring jumps share a value, and trimming costs more, so they are worth about half their number.
  const auto count = static_cast<double>(logs.size());
  const double bound = noise * students_t_bound(count / 2, risk / (count - 3));
  std::vector<std::size_t> cuts{0};
  split_levels(sums, 0, logs.size(), std::max(bound, 1e-9), cuts);
  cuts.push_back(logs.size());

  const auto level = [&](std::size_t at) {
    return median_of({logs.begin() + static_cast<std::ptrdiff_t>(cuts[at]),
                      logs.begin() + static_cast<std::ptrdiff_t>(cuts[at + 1])});
  };
  std::vector<ChangePoint> points;
  for (std::size_t at = 1; at + 1 < cuts.size(); ++at) {
    const double step = level(at) - level(at - 1);
    if (step != 0 && std::abs(step) >= std::log1p(min_effect)) points.push_back({cuts[at], std::exp(step)});
  }
  return points;
}

}  // namespace sweepd
