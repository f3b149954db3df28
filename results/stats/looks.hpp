#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "results/stats/boundary.hpp"

namespace sweepd {

/// The chance of any false alarm in a whole comparison, over all its benchmarks, configs and looks. It is
/// also the chance that a loss of `max_loss` passes.
constexpr double kErrorRate = 0.05;

/// No verdict is possible with fewer.
constexpr int fewest_rounds(bool has_only_pairs) { return has_only_pairs ? 6 : 4; }

/// After which rounds a run's verdicts are looked at, and how much of the error rate each test may use.
/// Every risk is two-sided.
class Looks {
 public:
  struct Design {
    /// For fixed repeats `most` is not above `least`, and there is one look.
    int least = 0;
    int most = 0;
    std::size_t comparisons = 1;
    std::size_t summaries = 0;
    bool has_only_pairs = false;
    std::size_t tails = 0;
  };
  /// A test by relabelling, on the launches up to a round.
  struct Relabelling {
    int rounds = 0;
    double risk = 0;
  };

  explicit Looks(const Design& design);

  /// For all comparisons, tails and summaries together. A single comparison has ranks in its place.
  [[nodiscard]] std::optional<Relabelling> first() const;
  /// For all comparisons together, where even the most rounds are too few for ranks.
  [[nodiscard]] std::optional<Relabelling> closing() const { return closing_; }
  // For one interval by ranks, after this many rounds. It may be 0.
  [[nodiscard]] double rank_risk(int rounds) const;
  [[nodiscard]] double summary_risk(int rounds) const { return summaries_.risk_at(look_for(rounds)); }
  [[nodiscard]] double tail_risk(int rounds) const { return tails_.risk_at(look_for(rounds)); }
  /// For the interval that rules out a loss. A pass needs every comparison to do that, so they need not
  /// share.
  [[nodiscard]] double ruling_out_risk(int rounds) const { return ruling_out_.risk_at(look_for(rounds)); }
  /// For one comparison at the last look, by whichever test.
  [[nodiscard]] double last_risk() const;
  /// An even share of the whole error rate, for one of several tests that have their own.
  [[nodiscard]] double even_risk(std::size_t tests) const;
  /// Nothing once the most have run.
  [[nodiscard]] std::optional<int> next_after(int rounds) const;

 private:
  [[nodiscard]] double first_risk() const;
  [[nodiscard]] bool can_rank(int rounds, double risk) const;
  [[nodiscard]] int look_for(int rounds) const;
  [[nodiscard]] Boundary boundary_of_alarms(double risk) const;
  [[nodiscard]] Boundary boundary_of_passes() const;

  Design design_;
  std::vector<int> early_;  ///< All looks but the last.
  std::optional<Relabelling> closing_;
  Boundary ranks_;
  Boundary summaries_;
  Boundary tails_;
  Boundary ruling_out_;
};

}  // namespace sweepd
