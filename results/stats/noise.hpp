#pragma once

#include "results/stats/matchup.hpp"
#include "results/stats/verdict.hpp"

namespace sweepd {

/// The standard error of the shift between two sides' logarithms, from their typical scatter, so that an
/// outlier does not count.
double typical_error(const Matchup& matchup, const std::vector<Launch>& before,
                     const std::vector<Launch>& after, bool is_paired);

/// Tells noise that a launch's benchmarks share from noise that one has to itself.
class NoiseSources {
 public:
  explicit NoiseSources(const std::vector<Series>& series) : series_(series) {}

  /// Nothing if there is no other benchmark to go by.
  std::optional<NoiseSource> of(const Matchup& matchup, std::size_t index);

 private:
  /// By block and round: how far each series lay from its median, in order.
  using Departures = std::map<std::pair<int, int>, std::vector<double>>;
  /// Of one place, or of all.
  const Departures& departures(const ConfigSamples& side, std::optional<std::size_t> place);

  const std::vector<Series>& series_;
  std::map<std::pair<const ConfigSamples*, std::optional<std::size_t>>, Departures> known_;
};

}  // namespace sweepd
