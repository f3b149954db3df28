// The rules of a group, for all executors. Decisions only.
//
// A task's partners are the other configs' tasks of its block, round, job and cell. A group is a task with
// its partners, over all the cells that share a service. It runs in one place, back to back.
#pragma once

#include "sweeps/plan/plan.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

struct GroupKey {
  int block = 1;
  int round = 1;
  std::string job;
  std::string cells;  ///< The name that its cells share.

  auto operator<=>(const GroupKey&) const = default;  // NOLINT(modernize-use-nullptr): it has no 0.
};

// What runs together.

GroupKey group_key(const RunSpec& spec, const PlannedTask& task);
/// The cells that are in one group with this one, and itself, in the order in which they were written.
std::vector<std::size_t> cells_in_group(const JobSpec& job, std::size_t cell);
/// All of a job's groups of cells, in the order in which they were written.
std::vector<std::vector<std::size_t>> groups_of_cells(const JobSpec& job);
/// Whether a launch is compared with its partner of that config, and not with all of that config's launches.
bool are_partners_paired(const RunSpec& spec, const std::string& baseline);
/// False where each config runs all its rounds before the next starts. A task then has no partners to wait
/// for.
bool partners_run_together(const RunSpec& spec);

// What runs again.

/// Whether a task must run again because the rest of its group is to run in `next_place`, so that all
/// partners are measured on the same hardware. A place is a slot or a node; nothing means one that is not
/// known yet.
bool must_run_again(TaskState state, const std::string& last_place,
                    const std::optional<std::string>& next_place);

// Where it runs.

/// Whether a run's next group must go to a place that an earlier one has had.
bool must_stay_in_place(bool needs_one_host, bool is_place_lost);

// What gives way.

/// Whether the run may give the host to another part-way. What a setup hook has started would be in its way.
bool may_be_interrupted(const RunSpec& spec, const Hooks& of_host);

struct RunStanding {
  bool must_give_way = false;  ///< A run of higher priority waits, and this one may be interrupted.
  bool needs_one_host = false;
  bool has_queued_tasks = false;
  bool has_work_out = false;
  bool is_between_groups = false;
};

/// A run that must give way completes the groups that it has begun, and begins no other. One that needs one
/// host completes its whole batch, since that is one comparison.
bool may_begin_group(bool must_give_way, bool needs_one_host);
/// Whether it has come to such an end, and has more to do later.
bool is_time_to_give_way(const RunStanding& run);

// What a damaged environment means, where several groups use it at once.

/// Why the attempt that found the damage cannot be trusted. Nothing if it had the environment to itself, as
/// it then started in a sound one.
std::optional<std::string> disturbance_by_damage(bool was_alone);
/// After any damage, one group runs at a time, so that the next damage has a known cause.
std::size_t most_groups_at_once(std::size_t capacity, bool has_had_damage);

}  // namespace sweepd
