#pragma once

#include "results/stats/matchup.hpp"
#include "results/stats/relabelling.hpp"
#include "results/stats/rules.hpp"

namespace sweepd {

/// The matchups that share the launches of one baseline. Its sides are that baseline and then their
/// candidates.
class Contest {
 public:
  Contest(const std::vector<Series>& series, const Matchup& first, const ComparisonRules& rules);
  void add(std::size_t index, const Matchup& matchup);
  /// Once all are added: chooses the scales, and works out each launch's geometric mean, over the benchmarks
  /// that all sides have.
  void complete();
  /// With only one of its candidates and no means, on the same scales.
  [[nodiscard]] Contest narrowed_to(std::size_t index, const Matchup& matchup) const;

  [[nodiscard]] Scale scale_of(std::size_t series) const;
  /// The smallest shift on that scale that counts as a change.
  [[nodiscard]] double least_change(std::size_t series) const;

  [[nodiscard]] const std::vector<std::size_t>& matchups() const { return matchups_; }
  /// How many benchmarks the means are of; 0 if there are none.
  [[nodiscard]] std::size_t summarised() const { return summarised_; }
  /// Where the benchmarks' directions differ, those for which higher is better are inverted.
  [[nodiscard]] Better better() const { return better_; }
  /// Logarithms, in the rounds that all of the side's jobs have run.
  [[nodiscard]] const std::vector<Launch>& means(std::size_t side) const { return means_.at(side); }

  struct Table {
    LaunchTable launches;
    std::vector<std::size_t> series;    ///< For each column but the summary's.
    std::vector<std::size_t> matchups;  ///< For each side but the first.
  };
  /// The launches up to a round, of the sides that have enough for a verdict. With a place, only its series.
  [[nodiscard]] Table table(int rounds, std::optional<std::size_t> place = {}) const;

 private:
  [[nodiscard]] std::vector<Launch> launches_of(std::size_t side, std::size_t index) const;
  [[nodiscard]] std::vector<Launch> positions_of(std::size_t side, std::size_t index) const;
  [[nodiscard]] bool is_positive_on_all(std::size_t index, const std::vector<std::size_t>& measured) const;
  void choose_scales();
  void summarise();
  using Slots = std::map<std::pair<int, int>, std::size_t>;
  [[nodiscard]] Slots slots_of(std::size_t side, const std::vector<std::size_t>& series, int rounds) const;
  void fill(Table& table, std::size_t side, const Slots& slots) const;

  const std::vector<Series>* series_;
  int block_;  ///< Of the baseline's launches; 0 for all.
  bool has_only_pairs_;
  const ComparisonRules* rules_;
  /// For the series whose values have both signs: the size that their changes are measured against.
  std::map<std::size_t, double> sizes_of_signed_;
  std::vector<const ConfigSamples*> sides_;
  std::vector<std::size_t> matchups_;
  std::size_t summarised_ = 0;
  Better better_ = Better::kLower;
  std::vector<std::vector<Launch>> means_;
};

/// The one that has this matchup.
const Contest& contest_of(const std::vector<Contest>& contests, std::size_t matchup);

std::vector<Contest> contests_of(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                                 const ComparisonRules& rules);

}  // namespace sweepd
