// The search for the highest load that meets a job's targets. Decisions only.
//
// It looks for two neighbours on a ladder of loads, of which the lower meets the targets and the upper does
// not, and interpolates between them. The ladder is shifted in every round, and is the same for all configs.
// So the error of interpolating is noise that they share, and never a lasting difference between them.
#pragma once

#include "results/goals/goal_record.hpp"
#include "sweeps/spec/goals.hpp"

namespace sweepd {

/// What is known of a cell's capacity when a search begins.
struct KnownCapacities {
  std::vector<double> own;       ///< Of this config, in earlier rounds.
  std::vector<double> of_all;    ///< Of all configs, in earlier rounds.
  std::vector<double> of_round;  ///< Of the configs that came first in this round.
  std::optional<double> of_last_run;

  /// Adds a search of the same job and cell that has ended.
  void add(const LoadSearch& search, bool is_own, bool is_of_round);
  [[nodiscard]] std::optional<double> guess() const;
};

LoadSearch begin_load_search(const CapacitySpec& range, std::uint64_t seed, int round,
                             std::optional<double> guess);

/// Adds the probe, and chooses the next load or ends the search.
void advance_load_search(LoadSearch& search, const CapacitySpec& range, const std::vector<Target>& targets,
                         LoadProbe probe);

struct ProbeCounts {
  std::size_t without_guess = 0;
  std::size_t with_guess = 0;  ///< Typically.
  std::size_t most = 0;
};
/// The launches of one search.
ProbeCounts count_probes(const CapacitySpec& range);

}  // namespace sweepd
