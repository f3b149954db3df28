#pragma once

#include <algorithm>
#include <vector>

namespace sweepd {

/// Of at least one value.
inline double median_of(std::vector<double> values) {
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : *std::max_element(values.begin(), upper) / 2 + *upper / 2;
}

}  // namespace sweepd
