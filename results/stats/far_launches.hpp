// Ranks speak of the typical launch. These look at the rest.
#pragma once

#include <cstddef>
#include <vector>

#include "results/stats/samples.hpp"

namespace sweepd {

/// Of one side: how many launches lie far from all the others, in each direction.
struct FarLaunches {
  std::size_t above = 0;
  std::size_t below = 0;
};

/// How two sides differ in the launches that are not typical. The values are on the scale of a comparison.
class Outskirts {
 public:
  Outskirts(const std::vector<Launch>& before, const std::vector<Launch>& after, double least_change);

  FarLaunches of_baseline;
  FarLaunches of_candidate;
  /// Whether only one side has far launches in some direction, or they move its mean by the least change.
  bool is_lopsided = false;
};

/// By how much the mean of `after` is above that of `before`, as a logarithm. Any host has a hiccup now and
/// then, so the highest launch of `after` is left out, and none of `before` counts as higher than the rest.
/// The values are logarithms.
double rise_of_mean(std::vector<double> before, std::vector<double> after);

}  // namespace sweepd
