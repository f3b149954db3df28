// Which of several settings is best. The one that looks best was picked by its values, so no single test
// against it would keep its error rate. But if the true best is called worse, some other setting has beaten
// it, and each of those few contests gets its share of the risk.
#pragma once

#include "base/names.hpp"
#include "results/stats/rank_interval.hpp"
#include "results/stats/samples.hpp"
#include "results/stats/verdict.hpp"

namespace sweepd {

struct RankingRules {
  Better better = Better::kLower;
  double risk = 0.05;  ///< That the true best is called worse.
  double min_effect = 0.01;
  bool is_paired = true;        ///< The launches of one round ran side by side.
  bool has_only_pairs = false;  ///< And different rounds on different hosts.
};

struct Placing {
  std::size_t entry = 0;
  double median = 0;
  Rank rank = Rank::kTied;
  // To the best. Absent where a value is zero or less, and the interval also where the launches are too few.
  std::optional<double> ratio;
  std::optional<Interval> interval;
};

/// Best first. Each entry has a launch.
std::vector<Placing> rank_entries(const std::vector<std::vector<Launch>>& entries, const RankingRules& rules,
                                  ShiftEstimator& estimator);

/// The fewest rounds after which one of that many entries can be called worse.
int rounds_to_rank(std::size_t entries, const RankingRules& rules);

}  // namespace sweepd
