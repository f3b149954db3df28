#pragma once

#include <map>
#include <set>

#include "results/stats/comparison.hpp"
#include "results/stats/contest.hpp"
#include "results/stats/failures.hpp"
#include "results/stats/judge.hpp"
#include "results/stats/noise.hpp"
#include "results/stats/prospects.hpp"

namespace sweepd {

/// Fills in one comparison after another: its verdict, what it rules out, and whether it wants more rounds.
class Comparer {
 public:
  Comparer(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
           const std::vector<Contest>& contests, const ComparisonRules& rules, const Looks& looks);

  /// The row has its matchup and its series.
  void fill(Comparison& row);
  /// Sets a tail against the row of its main series, which is then not `unchanged` if the tail has moved.
  void weigh_tail(Comparison& tail, Comparison& main);
  /// Once the rows are filled.
  Summary summary(const Contest& contest, std::size_t side);

 private:
  /// Also gives the row its medians and its numbers of launches.
  RowEvidence gather(Comparison& row, const Scale& scale);
  void account_for_absence(Comparison& row, const Failures& failures);
  std::string why_gone(const Matchup& matchup, const Series& series);
  void rule_out(Comparison& row, const RowEvidence& evidence, const Scale& scale);
  void look_ahead(Comparison& row, const RowEvidence& evidence, const Scale& scale);
  void weigh_work(Comparison& row);
  void weigh_order(Comparison& row);
  [[nodiscard]] bool has_rounds_left(const Comparison& row) const;

  const std::vector<Series>& series_;
  const std::vector<Matchup>& matchups_;
  const std::vector<Contest>& contests_;
  const ComparisonRules& rules_;
  const Looks& looks_;
  EarlyIntervals early_{series_, matchups_, contests_, looks_};
  MissingTest missing_{series_, matchups_, rules_, looks_};
  Judge judge_{rules_, early_};
  Prospects prospects_{rules_, looks_};
  NoiseSources noise_{series_};
  std::vector<std::map<std::size_t, double>> effects_of_order_;  ///< By matchup, and then by series.
  std::multimap<SeriesKey, std::size_t> by_key_;                 ///< Filled when it is first needed.
  std::set<std::size_t> with_withheld_verdicts_;                 ///< Matchups.
};

}  // namespace sweepd
