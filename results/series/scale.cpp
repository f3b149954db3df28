#include "results/series/scale.hpp"

#include <algorithm>
#include <cmath>

#include "results/measurement.hpp"

namespace sweepd {
namespace {

constexpr double kTiniestValue = 1e-12;
constexpr double kLogBelowZero = -60;
/// A little less than one in a hundred, so that two failures in 200 are a whole point however they are
/// rounded.
constexpr double kPoint = 0.00999999;

}  // namespace

bool is_error_rate(const std::string& metric, const std::string& unit) {
  return metric == kErrorRateMetric && (unit.empty() || unit == "%");
}

Scale::Scale(double whole, double least_fraction, double min_effect)
    : whole_(whole), stretch_(std::log1p(min_effect > 0 ? min_effect : kPoint) / (whole * least_fraction)) {}

Scale::Scale(const std::string& metric, const std::string& unit, double min_effect) {
  if (is_error_rate(metric, unit)) *this = Scale(unit == "%" ? 100 : 1, kPoint, min_effect);
}

Scale Scale::of_differences(const std::string& unit, double size, double min_effect) {
  return {unit == "%" ? 100 : size, min_effect > 0 ? min_effect : kPoint, min_effect};
}

double Scale::shift_of(double loss) const {
  return is_of_differences() ? loss * whole_ * stretch_ : std::log1p(loss);
}

double Scale::loss_at(double shift) const {
  return is_of_differences() ? shift / stretch_ / whole_ : std::expm1(shift);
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
