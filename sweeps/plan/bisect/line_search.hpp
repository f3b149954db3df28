#pragma once

// The search along a line of points: confirm that its ends differ, find each step, and verify it.
// It keeps no state, so the same evidence gives the same answer after a restart.

#include "sweeps/plan/bisect/pair_trial.hpp"

namespace sweepd {

struct Culprit {
  std::string before;
  std::string after;
  std::size_t width = 1;  ///< The points from after `before` to `after`, any of which it may be.
  std::size_t test = 0;
  Aspect aspect = Aspect::kCost;
  double change = 0;
  double error = 0;
  double confidence = 0;
  bool is_verified = false;  ///< If not, it is the range that is left.
  std::string merged_by;
};

enum class Stage { kConfirming, kSearching, kVerifying, kDone };
constexpr auto names_of(Stage /*tag*/) { return std::array{"confirming", "searching", "verifying", "done"}; }

struct Findings {
  Stage stage = Stage::kDone;
  std::vector<Probe> next;
  std::vector<Culprit> culprits;
  /// The whole line, for each test that differs at its ends. It is the range left if nothing narrows it.
  std::vector<Culprit> at_ends;
  /// Why there is no culprit, if the ends are not known to be alike.
  std::string doubt;
  bool is_end_unbuildable = false;
  /// Tests that differ at the ends, and have no culprit.
  std::vector<std::size_t> unexplained;
};

/// `only` limits it to some tests.
Findings search_line(const Strings& line, const Evidence& evidence, const SearchRules& rules,
                     const std::set<std::size_t>& only = {});

}  // namespace sweepd
