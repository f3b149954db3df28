#pragma once

#include "results/stats/looks.hpp"
#include "results/stats/matchup.hpp"
#include "results/stats/rules.hpp"
#include "results/stats/verdict.hpp"

namespace sweepd {

struct Comparison {
  std::size_t matchup = 0;
  std::size_t series = 0;
  Verdict verdict = Verdict::kInconclusive;
  /// The logarithm of the candidate's value over the baseline's; absent if either has none. For an
  /// error rate, the shift on its Scale.
  std::optional<Shift> log_ratio;
  double harm = 0;  ///< That estimate, signed so that more is worse.
  std::optional<double> baseline_value;
  std::optional<double> value;
  std::size_t baseline_launches = 0;
  std::size_t launches = 0;
  /// In place of a ratio, for an error rate: the candidate's value less the baseline's.
  std::optional<Shift> difference;
  std::string note;
  /// The share of its value by which its timer may tick, if that is too coarse to show `min_effect`.
  std::optional<double> coarse_tick;
  bool is_tail = false;  ///< Of a main series, as ComparisonRules has them.
  Strings unequal_work;  ///< As WorkChange has them.

  // For the gate.
  double max_loss = 0;
  /// The largest loss, as a fraction, that the launches leave possible. It holds over all looks together.
  std::optional<double> possible_loss;
  Obstacle obstacle = Obstacle::kNone;
  bool is_only_suspected = false;         ///< It is worse on one night of a line, which is not enough.
  std::optional<int> rounds_to_rule_out;  ///< In all, if more could help.

  // For the planner.
  bool wants_rounds = false;         ///< Those that are left may rule out `max_loss`, or confirm a change.
  bool is_nearly_unchanged = false;  ///< The next look is likely to call it so.

  // For an inconclusive one.
  std::optional<int> rounds_needed;  ///< In all, if more could help.
  bool is_too_early = false;         ///< No difference, however large, would be significant yet.
  std::optional<double> within;      ///< At 95%, the change is no larger than this fraction.
  std::optional<NoiseSource> noise;

  [[nodiscard]] bool is_worse() const {
    return verdict == Verdict::kRegressed || verdict == Verdict::kMissing;
  }
  [[nodiscard]] bool fails_gate() const { return is_worse() && !is_only_suspected; }
  /// For a row in which no loss need be ruled out.
  void excuse() {
    obstacle = Obstacle::kNone;
    possible_loss.reset();
    wants_rounds = false;
    is_nearly_unchanged = false;
  }
};

/// Of a config's geometric mean over its benchmarks. It has no series and no values.
struct Summary : Comparison {
  std::size_t benchmarks = 0;
  Better better = Better::kLower;
};

struct Comparisons {
  std::vector<Comparison> rows;  ///< Worst first.
  std::vector<Summary> summaries;
  Looks looks;

  /// As far as these go. The gate also asks whether there are figures that have no row.
  [[nodiscard]] GateState state() const;
};

/// The worst first.
void sort_rows(std::vector<Comparison>& rows);

Comparisons compare_configs(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                            const ComparisonRules& rules);

}  // namespace sweepd
