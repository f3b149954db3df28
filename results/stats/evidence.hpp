#pragma once

#include <vector>

#include <algorithm>
#include <cmath>
#include "results/stats/samples.hpp"

namespace sweepd {

/// What one comparison rests on. All values are on its scale, on which a change is a shift.
struct RowEvidence {
  std::vector<Launch> before;
  std::vector<Launch> after;
  Better better = Better::kLower;  ///< On that scale.
  double least_change = 0;
  double rank_risk = 0;  ///< Of an alarm at this look.
  double last_risk = 0;  ///< Of an alarm at the last look.
  double tick = 0;       ///< A shift that the timer could hide.

  /// The shift, signed so that more is worse.
  [[nodiscard]] double harm_of(double shift) const {
    if (better == Better::kUnknown) return std::abs(shift);
    return better == Better::kLower ? shift : -shift;
  }
  [[nodiscard]] double rounds() const { return static_cast<double>(std::min(before.size(), after.size())); }
};

}  // namespace sweepd
