#pragma once

#include "results/stats/contest.hpp"
#include "results/stats/looks.hpp"

namespace sweepd {

/// Intervals from relabelling, which need far fewer rounds than those from ranks.
class EarlyIntervals {
 public:
  /// In place of the index of a series.
  static constexpr std::size_t kSummary = SIZE_MAX;

  EarlyIntervals(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                 const std::vector<Contest>& contests, const Looks& looks);

  /// One for each look that had enough launches of it.
  [[nodiscard]] std::vector<Shift> of(std::size_t matchup, std::size_t series) const;

 private:
  /// The risk is shared by all of the tables, and `shared_by` such sets of them.
  void add(std::vector<Contest::Table> tables, double risk, std::size_t shared_by);

  std::multimap<std::pair<std::size_t, std::size_t>, Shift> shifts_;
};

}  // namespace sweepd
