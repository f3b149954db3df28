#include "sweeps/plan/bisect/noise_model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace sweepd {
namespace {

constexpr double kOutlierShare = 0.07;
constexpr double kOutlierScale = 0.15;

double usual_density(double distance, double spread) {
  const double z = distance / spread;
  return (1 - kOutlierShare) * std::exp(-z * z / 2) / (spread * std::sqrt(2 * std::numbers::pi));
}

double outlier_density(double distance, double spread) {
  const double scale = std::max(kOutlierScale, 5 * spread);
  return kOutlierShare / (std::numbers::pi * (scale + distance * distance / scale));
}

}  // namespace

NoiseModel::NoiseModel(const std::vector<const Values*>& replicates, double least) : spread_(least) {
  constexpr std::size_t kNeighbours = 4;
  Values gaps;
  double freedom = 0;
  for (const Values* values : replicates) {
    for (std::size_t at = 1; at < values->size(); ++at, ++freedom) {
      for (std::size_t other = at - std::min(at, kNeighbours); other < at; ++other)
        gaps.push_back(std::abs((*values)[at] - (*values)[other]) / std::numbers::sqrt2);
    }
  }
  if (gaps.empty()) return;
  std::sort(gaps.begin(), gaps.end());
  // From the lower third of the gaps, each then counts as far as it is unlikely to be an outlier's.
  double spread = std::max(least, gaps[gaps.size() / 3] / 0.43);
  for (int pass = 0; pass < 8; ++pass) {
    double squares = 0;
    double count = 0;
    for (const double gap : gaps) {
      const double usual = usual_density(gap, spread);
      const double weight = usual / (usual + 2 * outlier_density(gap, spread));
      squares += weight * gap * gap;
      count += weight;
    }
    spread = std::max(least, std::sqrt(squares / count));
  }
  // An estimate from few launches may be far too low.
  spread_ = std::max(least, spread * (1 + 1.5 / freedom));
}

NoiseModel NoiseModel::of_chances() {
  NoiseModel model({}, 0.4);
  model.is_of_chances_ = true;
  return model;
}

double NoiseModel::error_of(std::size_t first, std::size_t second) const {
  return 1.05 * spread_ * std::sqrt(1.0 / static_cast<double>(first) + 1.0 / static_cast<double>(second));
}

double NoiseModel::level_of(Values values) const {
  if (is_of_chances_)
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  // The lower median, since most outliers are slow.
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  double sum = 0;
  double count = 0;
  for (const double value : values) {
    if (std::abs(value - *middle) > 3.5 * spread_) continue;
    sum += value - *middle;
    ++count;
  }
  return *middle + sum / count;
}

double NoiseModel::log_likelihood(const Values& values, double level) const {
  double sum = 0;
  for (const double value : values) {
    const double distance = value - level;
    sum += std::log(is_of_chances_ ? std::clamp(1 - std::abs(distance), 0.01, 0.99)
                                   : usual_density(distance, spread_) + outlier_density(distance, spread_));
  }
  return sum;
}

}  // namespace sweepd
