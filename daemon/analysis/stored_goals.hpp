// From a run's tasks to its targets' verdicts, its capacities and its races.
#pragma once

#include "daemon/analysis/goal_views.hpp"
#include "db/store.hpp"
#include "results/answers/judged.hpp"
#include "results/goals/race.hpp"

namespace sweepd {

/// The job's tasks that have ended.
std::vector<RaceLaunch> race_launches(const RunSpec& spec, const JobSpec& job,
                                      const std::vector<TaskRow>& tasks);

/// A job that only checks the answers speaks for the same cell of a job that is raced.
WrongCells wrong_cells(const RunSpec& spec, const std::vector<UnlikeSetting>& settings);

/// For the jobs that are held to their targets. Worst first.
std::vector<TargetView> judge_targets(const RunSpec& spec, const std::vector<TaskRow>& tasks);

GoalsView judge_goals(Store& store, const RunRow& run, const RunSpec& spec);

}  // namespace sweepd
