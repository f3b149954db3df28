#pragma once

#include <algorithm>
#include <cmath>

namespace sweepd {

constexpr double kTiniestValue = 1e-12;
constexpr double kLogBelowZero = -60;

/// The logarithm of a positive value. It goes on falling through zero and the negative values, so that any
/// two values keep their order.
inline double to_log_scale(double value) {
  const double logarithm = std::log(std::max(std::abs(value), kTiniestValue));
  return value >= 0 ? logarithm : kLogBelowZero - logarithm;
}

inline double from_log_scale(double position) {
  const double of_zero = std::log(kTiniestValue);
  if (position > of_zero + 1e-6) return std::exp(position);
  if (position > of_zero - 1) return 0;
  return -std::exp(kLogBelowZero - position);
}

}  // namespace sweepd
