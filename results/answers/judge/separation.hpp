#pragma once

#include "results/answers/judge/ruler.hpp"

namespace sweepd {

/// How far a launch may be from the baseline, given the widest distance within that.
inline double allowance_for(double widest) { return std::max(1.0, 3 * widest); }

/// The distances among some launches of one answer, for dealing them many times.
class DistanceTable {
 public:
  DistanceTable(Ruler& ruler, const AnswerLaunches& launches);

  /// The distance between the nearest launches of two sides, over the allowance. Above 1, every launch of the
  /// config is beyond it. Each side is given by the places of its launches.
  [[nodiscard]] double separation(std::span<const std::size_t> baseline,
                                  std::span<const std::size_t> config) const;

 private:
  std::size_t count_;
  std::vector<double> distances_;
};

double separation_of(Ruler& ruler, const AnswerLaunches& baseline, const AnswerLaunches& config);

}  // namespace sweepd
