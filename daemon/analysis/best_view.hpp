#pragma once

#include "daemon/analysis/goal_views.hpp"
#include "results/answers/judged.hpp"
#include "results/goals/race.hpp"

namespace sweepd {

/// What is known of the run around a race.
struct RaceFacts {
  const std::vector<UnlikeSetting>* settings =
      nullptr;  ///< Null until the cells' answers have been compared.
  bool has_answers = false;
  int fresh_launches = 0;
  std::string why_stopped;  ///< If the race has not come to its end: "the run was cancelled".
};

/// The outcome of one config's race.
BestView best_view(const RunSpec& spec, const JobSpec& job, const Race& race, const std::string& config,
                   const RaceFacts& facts);

}  // namespace sweepd
