#pragma once

#include "base/types.hpp"

namespace sweepd {

struct ChangePoint {
  std::size_t index = 0;  ///< Of the first value after it.
  double ratio = 1;       ///< Of the level after it to the level before.
};

/// How often single values stand out, over all series of a history.
class SpikeCount {
 public:
  void add(const std::vector<double>& values);
  /// How many values a new level must last, for spikes to make one with a chance of at most `risk`.
  [[nodiscard]] std::size_t shortest_level(double risk) const;

 private:
  double spikes_ = 0;
  double values_ = 0;
};

/// Steps in the size of the values, oldest first, to levels that last for at least `shortest` of them.
/// `risk` is the chance of finding one in steady, normal noise.
std::vector<ChangePoint> find_change_points(const std::vector<double>& values, double min_effect, double risk,
                                            std::size_t shortest = 2);

}  // namespace sweepd
