#include "results/stats/first_cells.hpp"

#include <cmath>
#include <optional>

#include "results/series/scale.hpp"
#include "results/stats/distributions.hpp"
#include "results/stats/matchup.hpp"

namespace sweepd {
namespace {

/// That any effect is seen in a run that has none.
constexpr double kRisk = 0.01;

/// A regression of the launches' logarithms on going first, in which each cell of each side has its own
/// level.
class Regression {
 public:
  void add(const std::vector<Launch>& logarithms, const std::set<std::pair<int, int>>& firsts) {
    if (logarithms.empty()) return;
    const auto count = static_cast<double>(logarithms.size());
    const auto is_first = [&](const Launch& launch) {
      return firsts.contains({launch.block, launch.round}) ? 1.0 : 0;
    };
    double mean_x = 0;
    double mean_y = 0;
    for (const Launch& launch : logarithms) {
      mean_x += is_first(launch);
      mean_y += launch.value;
    }
    mean_x /= count;
    mean_y /= count;
    if (mean_x == 0 || mean_x == 1) return;
    for (const Launch& launch : logarithms) {
      const double x = is_first(launch) - mean_x;
      const double y = launch.value - mean_y;
      xx_ += x * x;
      xy_ += x * y;
      yy_ += y * y;
    }
    freedom_ += count - 1;
  }

  /// Nothing unless it is at least `least`, and beyond doubt.
  [[nodiscard]] std::optional<double> effect(double least, double risk) const {
    if (freedom_ < 2 || std::abs(xy_ / xx_) < least) return std::nullopt;
    const double slope = xy_ / xx_;
    const double error = std::sqrt(std::max(0.0, yy_ - slope * xy_) / freedom_ / xx_);
    if (std::abs(slope) < students_t_bound(freedom_, risk) * error) return std::nullopt;
    return slope;
  }

 private:
  double xx_ = 0;
  double xy_ = 0;
  double yy_ = 0;
  double freedom_ = -1;  ///< The slope takes one.
};

/// Each side is also tried alone, since only one of them may have a cache.
std::optional<double> effect_in(const std::vector<std::size_t>& group, const std::vector<Series>& series,
                                const std::vector<const ConfigSamples*>& sides, double least, double risk) {
  std::vector<Regression> tries(sides.size() + 1);
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (const std::size_t index : group) {
      const auto firsts = sides[side]->first_on_service.find({series[index].job, series[index].cell});
      if (firsts == sides[side]->first_on_service.end()) continue;
      const std::vector<Launch> launches = logarithms(sides[side]->of(index));
      tries.front().add(launches, firsts->second);
      tries[side + 1].add(launches, firsts->second);
    }
  }
  for (const Regression& regression : tries) {
    if (const auto effect = regression.effect(least, risk / static_cast<double>(tries.size()))) return effect;
  }
  return std::nullopt;
}

}  // namespace

std::map<std::size_t, double> effects_of_going_first(const std::vector<Series>& series,
                                                     const std::vector<const ConfigSamples*>& sides,
                                                     const ComparisonRules& rules) {
  std::set<std::string> served;
  for (const ConfigSamples* side : sides) {
    for (const auto& [place, firsts] : side->first_on_service) served.insert(place.first);
  }
  // A few rounds put each cell first only once or twice, so the cells of a job are taken together.
  std::map<SeriesKey, std::vector<std::size_t>> by_benchmark;
  for (std::size_t index = 0; index < series.size(); ++index) {
    const Series& one = series[index];
    if (served.contains(one.job) && !rules.tails.contains(index) && !is_error_rate(one.metric, one.unit))
      by_benchmark[{.job = one.job, .benchmark = one.benchmark, .metric = one.metric}].push_back(index);
  }
  // So are the benchmarks that only one cell has, which are named after its load.
  std::map<SeriesKey, std::vector<std::size_t>> groups;
  for (const auto& [key, group] : by_benchmark) {
    std::vector<std::size_t>& all =
        groups[group.size() > 1 ? key : SeriesKey{.job = key.job, .metric = key.metric}];
    all.insert(all.end(), group.begin(), group.end());
  }

  std::map<std::size_t, double> effects;
  for (const auto& [key, group] : groups) {
    const double least = std::log1p(rules.max_loss_of(group.front()));
    const auto effect = effect_in(group, series, sides, least, kRisk / static_cast<double>(groups.size()));
    if (!effect) continue;
    for (const std::size_t index : group) effects[index] = std::exp(*effect);
  }
  return effects;
}

}  // namespace sweepd
