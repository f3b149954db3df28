#pragma once

#include "daemon/analysis/goal_views.hpp"
#include "results/answers/judged.hpp"
#include "results/goals/race.hpp"

namespace sweepd {

/// What is known of the answers of a race's cells.
struct RaceAnswers {
  const std::vector<UnlikeSetting>* settings = nullptr;  ///< Null until they have been compared.
  bool are_any_given = false;
};

/// The outcome of one config's race.
BestView best_view(const RunSpec& spec, const JobSpec& job, const Race& race, const std::string& config,
                   const RaceAnswers& answers);

}  // namespace sweepd
