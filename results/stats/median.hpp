#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace sweepd {

/// From the median departure of normal values to their standard deviation.
constexpr double kDeviationsPerDeparture = 1.4826;

/// Of at least one value.
inline double median_of(std::vector<double> values) {
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : *std::max_element(values.begin(), upper) / 2 + *upper / 2;
}

/// As a fraction of the median. Below zero if the values are too few to tell.
inline float error_of_median(std::vector<double> values, double median) {
  // For normal noise: from the median deviation to the standard one, and from a mean's error to a median's.
  constexpr double kScale = kDeviationsPerDeparture * 1.253;
  if (values.size() < 3 || median == 0) return -1;
  for (double& value : values) value = std::abs(value / median - 1);
  return static_cast<float>(
      std::min(kScale * median_of(values) / std::sqrt(static_cast<double>(values.size())), 1e9));
}

}  // namespace sweepd
