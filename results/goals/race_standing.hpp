// Which of one config's cells leads a race, and which need more launches. It goes by all launches so far and
// remembers nothing, so a cell that had dropped behind comes back if the leader falls.
#pragma once

#include <set>

#include "results/goals/goal_record.hpp"
#include "results/goals/race_estimates.hpp"

namespace sweepd {

struct RaceEntry {
  std::vector<double> values;
  bool is_out = false;       ///< It cannot win.
  bool is_given_up = false;  ///< The host has spoilt its launches, and it gets no more.
  bool may_lead = true;      ///< If not, it stays a rival until it is cleared or out.
  bool is_known_to_meet_targets = true;
};

struct RaceRules {
  Better better = Better::kHigher;
  double within = 0.02;
  std::size_t least_launches = 1;
};

struct RaceStanding {
  RaceEstimates estimates;
  std::vector<double> values;  ///< Those estimates, in the unit of the launches.
  std::optional<std::size_t> leader;
  bool is_settled = false;       ///< No cell is better than the leader by more than `within`, at 95%.
  std::set<std::size_t> next;    ///< To launch once more.
  std::set<std::size_t> rivals;  ///< They may yet beat the leader, though some wait their turn.
  std::set<std::size_t> tied;    ///< They cannot be told from the leader.
};

RaceStanding judge_race(const std::vector<RaceEntry>& entries, const RaceRules& rules);

}  // namespace sweepd
