#include "results/stats/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "results/stats/distributions.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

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

/// Whatever lasts for fewer than `shortest` values, and stands out, gives way to the median around it.
std::vector<double> without_spikes(const std::vector<double>& values, double noise, std::size_t shortest) {
  std::vector<double> kept = values;
  const auto reach = static_cast<std::ptrdiff_t>(shortest) - 1;
  for (std::ptrdiff_t at = 0; at < std::ssize(values); ++at) {
    const auto middle = values.begin() + std::clamp(at, reach, std::ssize(values) - 1 - reach);
    const auto [least, most] = std::minmax_element(middle - reach, middle + reach + 1);
    if (std::max(*most - values.begin()[at], values.begin()[at] - *least) <= 3 * noise) continue;
    const double local = median_of({middle - reach, middle + reach + 1});
    if (std::abs(values.begin()[at] - local) > 3 * noise) kept.begin()[at] = local;
  }
  return kept;
}

/// A zero ranks below everything else. A series that crosses zero has no ratios, and comes back empty.
std::vector<double> sizes_as_logarithms(std::vector<double> values) {
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  if (values.empty() || (*least < 0 && *most > 0)) return {};
  for (double& value : values) value = std::log(std::max(std::abs(value), 1e-150));
  return values;
}

/// Splits [first, end) where the two means differ most, for as long as that is more than `bound`.
void split_levels(const std::vector<double>& sums, std::size_t first, std::size_t end, std::size_t shortest,
                  double bound, std::vector<std::size_t>& cuts) {
  double best = bound;
  std::size_t cut = 0;
  for (std::size_t at = first + shortest; at + shortest <= end; ++at) {
    const auto left = static_cast<double>(at - first);
    const auto right = static_cast<double>(end - at);
    const double contrast = std::abs((sums[end] - sums[at]) / right - (sums[at] - sums[first]) / left) /
                            std::sqrt(1 / left + 1 / right);
    if (contrast > best) std::tie(best, cut) = std::pair(contrast, at);
  }
  if (cut == 0) return;
  split_levels(sums, first, cut, shortest, bound, cuts);
  cuts.push_back(cut);
  split_levels(sums, cut, end, shortest, bound, cuts);
}

}  // namespace

void SpikeCount::add(const std::vector<double>& values) {
  const std::vector<double> logs = sizes_as_logarithms(values);
  if (logs.size() < 4) return;
  const std::vector<double> kept = without_spikes(logs, 1.5 * noise_in(logs), 2);
  for (std::size_t at = 0; at < logs.size(); ++at) spikes_ += kept[at] != logs[at] ? 1 : 0;
  values_ += static_cast<double>(logs.size());
}

std::size_t SpikeCount::shortest_level(double risk) const {
  const double share = spikes_ / std::max(values_, 1.0);
  std::size_t length = 2;
  // A false level takes that many spikes among twice as many values, less one.
  for (double expected = values_ * 3 * share * share; expected > risk && length < 10; ++length)
    expected *= 4 * share;
  return length;
}

std::vector<ChangePoint> find_change_points(const std::vector<double>& values, double min_effect, double risk,
                                            std::size_t shortest) {
  std::vector<double> logs = sizes_as_logarithms(values);
  if (logs.size() < 2 * shortest) return {};
  const double noise = noise_in(logs);
  logs = without_spikes(logs, noise, shortest);
  std::vector<double> sums(logs.size() + 1);
  std::partial_sum(logs.begin(), logs.end(), sums.begin() + 1);

  // Neighbouring jumps share a value, and trimming costs more, so they are worth about half their number.
  const auto count = static_cast<double>(logs.size());
  const double bound = noise * students_t_bound(count / 2, risk / (count - 3));
  std::vector<std::size_t> cuts{0};
  split_levels(sums, 0, logs.size(), shortest, std::max(bound, 1e-9), cuts);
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
