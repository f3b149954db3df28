#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

std::string shared_name(const JobSpec& job, std::size_t cell) {
  return cell_name(job.service ? job.served_part(cell) : job.cells.at(cell));
}

}  // namespace

GroupKey group_key(const RunSpec& spec, const PlannedTask& task) {
  return {task.block, task.round, task.job, shared_name(spec.job(task.job), task.cell)};
}

std::vector<std::size_t> cells_in_group(const JobSpec& job, std::size_t cell) {
  if (!job.service) return {cell};  // A job can have very many cells.
  const std::string own = shared_name(job, cell);
  std::vector<std::size_t> sharing;
  for (std::size_t other = 0; other < job.cells.size(); ++other) {
    if (shared_name(job, other) == own) sharing.push_back(other);
  }
  return sharing;
}

std::vector<std::vector<std::size_t>> groups_of_cells(const JobSpec& job) {
  std::vector<std::vector<std::size_t>> groups;
  std::map<std::string, std::size_t> group_named;
  for (std::size_t cell = 0; cell < job.cells.size(); ++cell) {
    const auto [entry, is_new] = group_named.emplace(shared_name(job, cell), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(cell);
  }
  return groups;
}

// A config other than the run's baseline may have run in another block, or stopped early.
bool are_partners_paired(const RunSpec& spec, const std::string& baseline) {
  return spec.spreads_rounds() || (spec.order == Order::kInterleaved && baseline == spec.baseline);
}

bool partners_run_together(const RunSpec& spec) {
  return spec.order == Order::kInterleaved || spec.repeat == 1;
}

bool must_run_again(TaskState state, const std::string& last_place,
                    const std::optional<std::string>& next_place) {
  return state == TaskState::kSucceeded && last_place != next_place;
}

bool must_stay_in_place(bool needs_one_host, bool is_place_lost) { return needs_one_host && !is_place_lost; }

bool may_be_interrupted(const RunSpec& spec, const Hooks& of_host) {
  return spec.hooks.setup.empty() && of_host.setup.empty();
}

bool may_begin_group(bool must_give_way, bool needs_one_host) { return !must_give_way || needs_one_host; }

bool is_time_to_give_way(const RunStanding& run) {
  if (!run.must_give_way) return false;
  if (run.needs_one_host) return !run.has_queued_tasks && !run.has_work_out;
  return run.has_queued_tasks && run.is_between_groups;
}

std::optional<std::string> disturbance_by_damage(bool was_alone) {
  if (was_alone) return std::nullopt;
  return "its environment was damaged, perhaps by another task";
}

std::size_t most_groups_at_once(std::size_t capacity, bool has_had_damage) {
  return has_had_damage ? 1 : capacity;
}

}  // namespace sweepd
