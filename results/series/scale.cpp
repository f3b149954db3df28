#include "results/series/scale.hpp"

#include <algorithm>
#include <cmath>

#include "results/measurement.hpp"

namespace sweepd {
namespace {

constexpr double kTiniestValue = 1e-12;
constexpr double kLogBelowZero = -60;

}  // namespace

bool is_error_rate(const std::string& metric, const std::string& unit) {
  return metric == kErrorRateMetric && (unit.empty() || unit == "%");
}

Scale::Scale(const std::string& metric, const std::string& unit, double min_effect) {
  // A little less, so that two failures in 200 are a whole point however they are rounded.
  constexpr double kPoint = 0.00999999;
  if (is_error_rate(metric, unit))
    stretch_ = std::log1p(min_effect > 0 ? min_effect : kPoint) / (unit == "%" ? 100 * kPoint : kPoint);
}

double Scale::position(double value) const {
  if (is_of_differences()) return value * stretch_;
  const double logarithm = std::log(std::max(std::abs(value), kTiniestValue));
  return value >= 0 ? logarithm : kLogBelowZero - logarithm;
}

double Scale::value(double position) const {
  if (is_of_differences()) return position / stretch_;
  const double of_zero = std::log(kTiniestValue);
  if (position > of_zero + 1e-6) return std::exp(position);
  if (position > of_zero - 1) return 0;
  return -std::exp(kLogBelowZero - position);
}

}  // namespace sweepd
