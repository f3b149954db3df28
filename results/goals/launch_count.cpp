#include "results/goals/launch_count.hpp"

#include "results/goals/load_search.hpp"
#include "sweeps/plan/plan.hpp"

namespace sweepd {

LaunchCount count_launches(const RunSpec& spec, const JobSpec& job) {
  const std::size_t cells = job.cells.size();
  const std::size_t of_config = job.best ? job.best->typical_launches(cells) +
                                               static_cast<std::size_t>(fresh_launches(spec.spreads_rounds()))
                                         : cells * static_cast<std::size_t>(spec.repeat);
  const LaunchCount tasks{of_config * spec.configs.size(), count_tasks(spec, job)};
  if (!job.capacity) return tasks;
  // Only a cell's first search has no guess.
  const ProbeCounts probes = count_probes(*job.capacity);
  return {cells * probes.without_guess + (tasks.expected - cells) * probes.with_guess,
          tasks.most * probes.most};
}

}  // namespace sweepd
