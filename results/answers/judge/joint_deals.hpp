// With several configs, each may set itself apart from the baseline by chance. So the launches of all of them
// are dealt together, at random, since there are too many ways to try each.
#pragma once

#include "results/answers/judge/separation.hpp"

namespace sweepd {

/// One answer's launches in the configs that have it.
struct AnswerPool {
  Ruler* ruler = nullptr;
  std::vector<std::size_t> sides;  ///< The baseline, which is 0, and then the numbers of those configs.
  AnswerLaunches launches;         ///< As many for each side, side after side.
};

/// The chance that identical configs are as far apart as these.
double chance_of_separations(const std::vector<AnswerPool>& pools, std::size_t sides, std::size_t launches);

}  // namespace sweepd
