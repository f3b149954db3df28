#pragma once

#include "base/types.hpp"

namespace sweepd {

struct ChangePoint {
  std::size_t index = 0;  ///< Of the first value after it.
  double ratio = 1;       ///< Of the level after it to the level before.
};

/// Lasting steps in positive values, oldest first. A level needs two values, so a spike is no step.
/// `risk` is the chance of finding one in steady, normal noise.
std::vector<ChangePoint> find_change_points(const std::vector<double>& values, double min_effect,
                                            double risk);

}  // namespace sweepd
