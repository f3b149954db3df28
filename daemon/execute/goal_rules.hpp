// What an attempt's ending means for a job that has targets or a race. Decisions only.
#pragma once

#include "db/task_store.hpp"
#include "results/goals/goal_reader.hpp"

namespace sweepd {

struct GoalAttempt {
  StepId id = 0;
  GoalReading reading;
  std::optional<LoadSearch> search;
  bool was_served = false;     ///< Its service had become ready.
  bool is_job_proven = false;  ///< One of its tasks has succeeded, and so gave all that its goals name.
  bool has_retries_left = false;
  bool must_stop = false;
};

struct GoalRuling {
  AttemptResult result;
  /// The attempt has added a probe to its search. It has then succeeded, unless the job fails at any load.
  bool is_probe = false;
  std::string fault;  ///< Why no launch of this job can be judged, so that the run should end.
};

GoalRuling rule_on_goals(const JobSpec& job, const GoalAttempt& attempt, AttemptResult result);

}  // namespace sweepd
