#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace sweepd {

/// How often single nights of a config's series have stood out from the nights on both sides. A series that
/// has had no spike yet is as likely as the others to have two running.
class Spikes {
 public:
  /// NaN where it has none. `sign` makes its losses rises.
  void add(std::span<const double> costs, double sign = 1);

  /// Whether a few nights running that are this far out, up or down, would be no rare thing among all the
  /// series.
  [[nodiscard]] bool may_explain(double shift, std::size_t nights) const;

 private:
  static constexpr std::size_t kSizes = 64;

  /// Down and then up. For each size, the spikes that were at least as large.
  std::array<std::array<std::size_t, kSizes>, 2> counts_{};
  std::size_t values_ = 0;
  std::size_t series_ = 0;
};

}  // namespace sweepd
