// Two sides that are compared, and their launches.
#pragma once

#include "results/series/scale.hpp"
#include "results/stats/rank_interval.hpp"
#include "results/stats/samples.hpp"

namespace sweepd {

struct Matchup {
  std::string config;
  const ConfigSamples* baseline = nullptr;
  const ConfigSamples* candidate = nullptr;
  /// Each round may have had another machine, so only the two launches of one round can be compared.
  bool spans_nodes = false;
};

/// The baseline's launches that a candidate is compared with: within a run, those of its own rounds.
std::vector<Launch> comparable_launches(const Matchup& matchup, std::size_t index, const Series& series,
                                        bool is_paired);

/// Of the sizes of the values.
std::vector<Launch> logarithms(std::vector<Launch> launches);
/// The same, unless the series is compared by its differences.
std::vector<Launch> on_scale(std::vector<Launch> launches, const Scale& scale);
double median_launch(const std::vector<Launch>& launches);
/// `after` less `before`, in each round that both have.
std::vector<double> differences_in_rounds(const std::vector<Launch>& before,
                                          const std::vector<Launch>& after);

/// Of `after` over `before`, whose values are on the scale on which a shift is wanted. Nothing if they span
/// nodes and share no round.
std::optional<Shift> shift_between(ShiftEstimator& estimator, const Matchup& matchup,
                                   const std::vector<Launch>& before, const std::vector<Launch>& after,
                                   bool is_paired, double risk);

std::vector<double> values_of(const std::vector<Launch>& launches);

}  // namespace sweepd
