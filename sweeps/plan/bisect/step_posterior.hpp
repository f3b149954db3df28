#pragma once

#include "sweeps/plan/bisect/test_track.hpp"

namespace sweepd {

/// Two positions with a step between them.
struct Bracket {
  std::size_t before = 0;
  std::size_t after = 0;
  double chance = 0;
};

/// Where one step between two plateaus lies.
class StepPosterior {
 public:
  StepPosterior(const TestTrack& track, const Plateau& left, const Plateau& right);

  /// Between two measured points.
  [[nodiscard]] Bracket likeliest() const;
  /// A range of measured points that holds the step with a chance of at least 99%.
  [[nodiscard]] Bracket honest_range() const;
  /// Whether a point inside is still worth a try.
  [[nodiscard]] bool can_narrow(const Bracket& bracket) const;
  /// The position whose launch tells most per unit of time.
  [[nodiscard]] std::size_t best_probe(double build_cost) const;

 private:
  /// From 0 to 1.
  [[nodiscard]] double chance_to_build(std::size_t position, const Bracket& gap) const;
  [[nodiscard]] double information(double chance_before) const;

  const TestTrack& track_;
  double contrast_;
  std::vector<Bracket> gaps_;
};

}  // namespace sweepd
