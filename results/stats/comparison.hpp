#pragma once

#include "results/stats/looks.hpp"
#include "results/stats/rank_interval.hpp"
#include "results/stats/samples.hpp"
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

struct Matchup {
  std::string config;
  const ConfigSamples* baseline = nullptr;
  const ConfigSamples* candidate = nullptr;
  /// Each round may have had another machine, so only the two launches of one round can be compared.
  bool spans_nodes = false;
};

struct Comparison {
  std::size_t matchup = 0;
  std::size_t series = 0;
  Verdict verdict = Verdict::kInconclusive;
  /// The logarithm of the candidate's value over the baseline's; absent if either has none.
  std::optional<Shift> log_ratio;
  double harm = 0;  ///< That estimate, signed so that more is worse.
  std::optional<double> baseline_value;
  std::optional<double> value;
  std::size_t baseline_launches = 0;
  std::size_t launches = 0;
  std::optional<int> rounds_needed;  ///< In all, if it is inconclusive and more could help.
  const char* note = "";
  bool is_too_early = false;  ///< No difference, however large, would be significant yet.
};

struct Comparisons {
  std::vector<Comparison> rows;  ///< Worst first.
  Looks looks;
};

Comparisons compare_configs(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                            const ComparisonRules& rules);

/// By the index of the matchup: whether more rounds could still settle one of its verdicts.
std::vector<bool> unsettled_matchups(const Comparisons& comparisons, std::size_t matchups);

/// The baseline's launches that a candidate is compared with: within a run, those of its own rounds.
std::vector<Launch> comparable_launches(const Matchup& matchup, std::size_t series, bool is_paired);
/// Of `after` over `before`, whose values are on the scale on which a shift is wanted. Nothing if they span
/// nodes and share no round.
std::optional<Shift> shift_between(ShiftEstimator& estimator, const Matchup& matchup,
                                   const std::vector<Launch>& before, const std::vector<Launch>& after,
                                   bool is_paired, double risk);
double median_launch(const std::vector<Launch>& launches);

}  // namespace sweepd
