#pragma once

#include "base/types.hpp"

namespace sweepd {

/// The chance of any false alarm in a whole comparison, over all its benchmarks, configs and looks.
constexpr double kErrorRate = 0.05;

/// No verdict is possible with fewer.
constexpr int fewest_rounds(bool has_only_pairs) { return has_only_pairs ? 6 : 4; }

/// After which rounds a run's verdicts are looked at, and how much of the error rate each test may use.
class Looks {
 public:
  struct Design {
    /// For fixed repeats `most` is not above `least`, and there is one look.
    int least = 0;
    int most = 0;
    std::size_t comparisons = 1;
    std::size_t summaries = 0;
    bool has_only_pairs = false;
  };

  /// A test by relabelling, on the launches up to a round.
  struct Relabelling {
    int rounds = 0;
    double risk = 0;
  };

  explicit Looks(const Design& design);

  /// For all comparisons and summaries together. A single comparison has ranks in its place.
  [[nodiscard]] std::optional<Relabelling> first() const;
  /// For all comparisons together, where even the most rounds are too few for ranks.
  [[nodiscard]] std::optional<Relabelling> closing() const { return closing_; }
  /// For one comparison's interval by ranks, after this many rounds. It may be 0.
  [[nodiscard]] double rank_risk(int rounds) const;
  /// For one comparison at the last look, by whichever test.
  [[nodiscard]] double last_risk() const;
  [[nodiscard]] double summary_risk() const;
  /// An even share of the whole error rate, for a test that has its own.
  [[nodiscard]] double even_risk() const;
  /// Nothing once the most have run.
  [[nodiscard]] std::optional<int> next_after(int rounds) const;

 private:
  [[nodiscard]] double first_risk() const;
  [[nodiscard]] double later_risk() const;
  [[nodiscard]] bool can_rank(int rounds, double risk) const;

  Design design_;
  std::vector<int> early_;        ///< All looks but the last.
  std::size_t first_ranked_ = 0;  ///< Among them.
  std::optional<Relabelling> closing_;
};

}  // namespace sweepd
