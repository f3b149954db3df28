#pragma once

#include <vector>

#include "results/stats/comparison.hpp"
#include "results/stats/matchup.hpp"
#include "results/stats/rules.hpp"
#include "results/trend/standing.hpp"

namespace sweepd {

/// A run against the levels that its past has held.
struct Levels {
  Standings standings;
  std::size_t nights = 0;  ///< In that past.
  /// The run is a night of that past's own line, where only an alert fails the gate.
  bool is_own_line = false;

  /// A series that is in no night's summary cannot be judged.
  [[nodiscard]] Standing of(const std::string& config, std::size_t series) const {
    const auto own = standings.find(config);
    return own != standings.end() && own->second.contains(series) ? own->second.at(series) : Standing();
  }
};

/// The launches of one run cannot show how far a whole night is off. So this restates the rows of a
/// comparison with an earlier run against each series' level, by its noise between nights.
void judge_by_levels(Comparisons& comparisons, const std::vector<Series>& series,
                     const std::vector<Matchup>& matchups, const ComparisonRules& rules,
                     const Levels& levels);

/// The loss of tonight against the level, on the series' Scale. Below zero for a gain.
double harm_in(const Standing& standing, Better better);

}  // namespace sweepd
