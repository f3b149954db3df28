// Prints a JSON line for each model of a sweep along one key.
#include <cstdio>

#include "base/json.hpp"
#include "tests/support/simulated_ranking.hpp"

int main() try {
  using namespace sweepd;
  for (const std::size_t values : {2, 4, 8, 20}) {
    for (const int rounds : {4, 6, 10, 20}) {
      for (const double slow : {0.0, 0.1}) {
        const std::vector<double> equal(values, 1);
        std::vector<double> one_slow = equal;
        one_slow.back() = 1.1;
        const RankingTally tied = simulate_ranking({equal, rounds, 0.05, slow}, 2000);
        std::puts(dump_json({{"values", values},
                             {"rounds", rounds},
                             {"slow", slow},
                             {"best_called_worse", tied.best_called_worse},
                             {"any_called_worse", tied.any_called_worse},
                             {"loss_found",
                              simulate_ranking({one_slow, rounds, 0.01, slow}, 500).last_called_worse}})
                      .c_str());
      }
    }
  }
  return 0;
} catch (const std::exception&) {
  return 1;
}
