#pragma once

#include "results/stats/ranking.hpp"
#include "tests/support/simulation.hpp"

namespace sweepd {

struct RankingModel {
  std::vector<double> truths;  ///< The first is the best.
  int rounds = 0;
  double spread = 0;
  double slow = 0;
};

/// In percent of sweeps.
struct RankingTally {
  double best_called_worse = 0;
  double last_called_worse = 0;
  double any_called_worse = 0;
};

inline RankingTally simulate_ranking(const RankingModel& model, int sweeps) {
  Noise noise(1);
  ShiftEstimator estimator;
  RankingTally tally;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    std::vector<std::vector<Launch>> entries;
    for (const double truth : model.truths) {
      entries.emplace_back();
      for (int round = 1; round <= model.rounds; ++round)
        entries.back().push_back({1, round, truth * noise.factor(model.spread, model.slow)});
    }
    bool is_any_worse = false;
    for (const Placing& placing : rank_entries(entries, {}, estimator)) {
      if (placing.rank != Rank::kWorse) continue;
      is_any_worse = true;
      if (placing.entry == 0) tally.best_called_worse += 100.0 / sweeps;
      if (placing.entry + 1 == entries.size()) tally.last_called_worse += 100.0 / sweeps;
    }
    if (is_any_worse) tally.any_called_worse += 100.0 / sweeps;
  }
  return tally;
}

}  // namespace sweepd
