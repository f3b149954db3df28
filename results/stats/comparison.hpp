#pragma once

#include "results/stats/looks.hpp"
#include "results/stats/matchup.hpp"
#include "results/stats/verdict.hpp"

namespace sweepd {

struct ComparisonRules {
  double min_effect = 0.01;
  /// Of `repeat: {min, max}`; both 0 where the number of rounds did not depend on the values.
  int least_rounds = 0;
  int most_rounds = 0;
  /// Whether both sides come from one run, round by round.
  bool is_paired = false;
};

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
  Strings unequal_work;  ///< As WorkChange has them.
  // The rest is for an inconclusive one.
  std::optional<int> rounds_needed;  ///< In all, if more could help.
  bool is_too_early = false;         ///< No difference, however large, would be significant yet.
  bool may_settle = false;           ///< In the rounds that the run has left.
  std::optional<double> within;      ///< At 95%, the change is no larger than this fraction.
  std::optional<NoiseSource> noise;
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
};

Comparisons compare_configs(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                            const ComparisonRules& rules);

}  // namespace sweepd
