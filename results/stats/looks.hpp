#pragma once

#include "base/types.hpp"

namespace sweepd {

/// The chance that any interval of a whole comparison misses, over all its benchmarks and looks.
constexpr double kErrorRate = 0.05;

/// After which rounds a run's verdicts are looked at, and how much of the error rate each look may use.
class Looks {
 public:
  /// For fixed repeats `most` is not above `least`, and there is one look.
  Looks(int least, int most, std::size_t comparisons);

  /// For one interval, from a config that has run this many rounds.
  [[nodiscard]] double risk_after(int rounds) const;
  /// Nothing once the most have run.
  [[nodiscard]] std::optional<int> next_after(int rounds) const;

 private:
  [[nodiscard]] double early_risk() const;

  int most_;
  double risk_;
  std::vector<int> early_;
};

}  // namespace sweepd
