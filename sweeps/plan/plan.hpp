#pragma once

#include <set>
#include "sweeps/spec/spec.hpp"

namespace sweepd {

struct PlannedTask {
  std::string config;
  std::string job;
  std::size_t cell = 0;  ///< Index in the job's cells.
  int round = 1;
  /// Tasks with the same block and round ran side by side, and may be paired.
  int block = 1;
  std::optional<int> slot;     ///< The number of its GPU slot, while it is being launched.
  std::optional<double> load;  ///< Of one launch of a search for a capacity.
  bool is_fresh = false;       ///< It measures a race's winner, and has no part in picking it.
};

/// What one config has yet to settle.
struct OpenCells {
  int block = 1;
  std::map<std::string, std::set<std::string>> by_job;  ///< The cells' names.
};
SWEEPD_DECLARE_JSON(OpenCells);

/// What a planner may know of a run so far.
struct PlanProgress {
  std::size_t tasks_planned = 0;
  /// How many environments the cache holds at once, where that is fewer than there are configs.
  std::optional<std::size_t> environments_that_fit;
  // For `repeat: {min, max}`, from the last look at the results.
  std::map<std::string, OpenCells> unsettled;
  /// Jobs that only fill the compile caches, and so go on for as long as a later job does.
  std::set<std::string> preparing;
  int rounds_done = 0;
  int next_look = 0;
};

/// The next tasks in the order in which they run; none once the run is complete.
/// The same arguments give the same tasks.
std::vector<PlannedTask> plan_next_batch(const RunSpec& spec, const PlanProgress& progress);

/// Every job and cell once, for one config.
std::vector<PlannedTask> plan_launch(const RunSpec& spec, const std::string& config, int round);

/// One more round of a race: for each config, those of the job's cells.
std::vector<PlannedTask> plan_race_round(const RunSpec& spec, const JobSpec& job, int round,
                                         const std::map<std::string, std::set<std::size_t>>& cells);

/// Whether the order returns to a config after leaving it, so that evicting its environment costs a rebuild.
bool revisits_configs(const RunSpec& spec);

/// The most that the run can have.
std::size_t count_tasks(const RunSpec& spec, const JobSpec& job);
std::size_t count_tasks(const RunSpec& spec);

/// SWEEP_CONFIG, SWEEP_MATRIX_<KEY> and the like.
Variables task_variables(const RunSpec& spec, const PlannedTask& task);
/// Those of them that its service gets.
Variables service_variables(const RunSpec& spec, const PlannedTask& task);

/// Config, job, cell if any, round, and load if any: the folders that a task's output is published under.
Strings task_path(const RunSpec& spec, const PlannedTask& task);

/// "torch-2.4 bench[suite=models] round 2"
std::string task_title(const RunSpec& spec, const PlannedTask& task);

/// Tasks with the same one share a service. Empty for a task that has none.
std::string service_title(const RunSpec& spec, const PlannedTask& task);

}  // namespace sweepd
