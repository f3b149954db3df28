// Each cell's typical cost in a race, and how well it is known. A cost is lower where it is better, and
// differences of costs are fractions.
#pragma once

#include <vector>

namespace sweepd {

struct CellEstimate {
  double cost = 0;
  double variance = 0;       ///< Of that estimate.
  std::size_t launches = 0;  ///< That it rests on. Zero for a cell that has none.
};

struct RaceEstimates {
  std::vector<CellEstimate> cells;
  double freedom = 0;  ///< The degrees of freedom of the noise. Zero until some cell has two launches.

  /// The standard error of the difference between two cells.
  [[nodiscard]] double error_between(std::size_t one, std::size_t other) const;
};

/// All cells share one estimate of the noise, unless a cell's own launches show more. A rare launch that is
/// far from its cell's others, by much more than the noise and `within`, is left out.
RaceEstimates estimate_costs(const std::vector<std::vector<double>>& costs, double within);

}  // namespace sweepd
