#pragma once

#include "sweeps/spec/origin.hpp"
#include "sweeps/spec/purpose.hpp"
#include "sweeps/spec/sweep_spec.hpp"

namespace sweepd {

/// Everything that a run needs, fixed at submission. It holds no secret.
struct RunSpec : SweepSpec {
  Origin origin;
  Purpose purpose;
  Path own_home;                 ///< For a run that must not write into its sweep.
  bool is_on_state_disk = true;  ///< Of its home. If not, that disk needs a check of its own.
  std::uint64_t seed = 0;
  std::map<std::string, Recipe> own_recipes;  ///< For the configs that another run had built.
  std::set<int> fresh_rounds;                 ///< They have caches of their own, whatever `caches` says.

  /// The branch whose level it is judged against, and may move. Empty for the main one.
  [[nodiscard]] std::optional<std::string> line() const;
  /// Its source's or, without a source, its CI job's. Empty if it is not known.
  [[nodiscard]] std::string commit() const {
    return recipe.has_source() ? recipe.checkouts.front().commit : origin.ci.commit;
  }
  /// Whether its line is a branch that the sweep's own `source` names.
  [[nodiscard]] bool names_its_branch() const;
  /// The base of a change is not held to the targets, or the change that mends it could never pass.
  [[nodiscard]] bool excuses_baseline() const {
    return !has_one_config() && (purpose.as<AbSpec>() != nullptr || origin.is_pull_request());
  }
  [[nodiscard]] double max_loss_or_default() const { return max_loss.value_or(default_max_loss(min_effect)); }
  [[nodiscard]] const Recipe& recipe_of(const std::string& config) const {
    return own_recipes.contains(config) ? own_recipes.at(config) : recipe;
  }
  /// Where `results/` and `bisections/` go.
  [[nodiscard]] const Path& home() const { return own_home.empty() ? recipe.sweep_dir : own_home; }
  [[nodiscard]] bool has_fresh_caches(int round) const {
    return caches == CacheLife::kRound || fresh_rounds.contains(round);
  }
};
SWEEPD_DECLARE_JSON(RunSpec);

/// Empty for the main line.
std::string line_of_branch(const std::string& branch);
/// A random seed that any JSON reader keeps exactly.
std::uint64_t new_seed();
/// The reason of a task that the run's own timeout ended, or kept from starting.
std::string overdue_reason(const RunSpec& spec);

}  // namespace sweepd
