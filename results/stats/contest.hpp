#pragma once

#include "results/stats/matchup.hpp"
#include "results/stats/relabelling.hpp"

namespace sweepd {

/// The matchups that share the launches of one baseline. Its sides are that baseline and then their
/// candidates.
class Contest {
 public:
  Contest(const std::vector<Series>& series, const Matchup& first, bool is_paired, double min_effect);
  void add(std::size_t index, const Matchup& matchup);
  /// Once all are added: works out each launch's geometric mean, over the benchmarks that all sides have.
  void summarise();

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
  using Slots = std::map<std::pair<int, int>, std::size_t>;
  [[nodiscard]] Slots slots_of(std::size_t side, const std::vector<std::size_t>& series, int rounds) const;
  void fill(Table& table, std::size_t side, const Slots& slots) const;

  const std::vector<Series>* series_;
  int block_;  ///< Of the baseline's launches; 0 for all.
  bool has_only_pairs_;
  double min_effect_;
  std::vector<const ConfigSamples*> sides_;
  std::vector<std::size_t> matchups_;
  std::size_t summarised_ = 0;
  Better better_ = Better::kLower;
  std::vector<std::vector<Launch>> means_;
};

std::vector<Contest> contests_of(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                                 bool is_paired, double min_effect);

}  // namespace sweepd
