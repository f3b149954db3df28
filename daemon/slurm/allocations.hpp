#pragma once

#include <set>

#include "base/clock.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/execute/groups.hpp"
#include "daemon/run/environments.hpp"
#include "daemon/run/run_context.hpp"
#include "daemon/slurm/slurm_launcher.hpp"
#include "db/allocation_store.hpp"
#include "db/step_store.hpp"
#include "db/store.hpp"
#include "db/task_store.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// A run's Slurm jobs. All that must last is in the store, so a new one adopts those that are out.
class Allocations {
 public:
  Allocations(RunContext& context, bool needs_one_node)
      : context_(context), store_(context.store), needs_one_node_(needs_one_node) {}

  /// Asks whether Slurm would take the run's jobs, and ends its tasks if not.
  Async<> rehearse();
  /// Commits an attempt at each task, and submits them as one job. False if Slurm did not take it.
  Async<bool> submit(std::vector<TaskRow> tasks, const RunEnvironments& environments);
  /// Copies logs, stores the attempts that have ended, and passes on a cancel. Returns whether a job ended.
  Async<bool> look(bool asks_slurm);

  /// Whether what is out should end before more starts, so that pending jobs are taken back.
  [[nodiscard]] bool is_winding_down() const;
  /// The most that may be out.
  [[nodiscard]] std::size_t limit() const {
    return damage_.most_groups(static_cast<std::size_t>(context_.spec.slurm->max_allocations));
  }

  /// Why Slurm cannot be used just now; empty if it can.
  std::string trouble;

 private:
  [[nodiscard]] SubmitRequest request_for(const AllocationRow& row) const;
  [[nodiscard]] BatchHandle handle_of(const AllocationRow& row) const;
  [[nodiscard]] Variables command_variables() const;
  /// A run that needs one node stays on it for as long as that works.
  [[nodiscard]] std::string wanted_node() const;
  [[nodiscard]] std::vector<StepRow> open_steps(const AllocationRow& row) const;
  /// Their steps come just before those of its attempts.
  [[nodiscard]] std::map<StepId, Bytes> service_logs(const AllocationRow& row) const;
  std::map<std::string, StepId> begin_services(const std::vector<TaskRow>& tasks,
                                               const RunEnvironments& environments, Batch& batch) const;
  /// Whether it is a probe of a search that has ended.
  [[nodiscard]] bool is_spare(const StepRow& step) const;
  /// For the probes among the open steps that the node can come to before it has more to tell.
  [[nodiscard]] std::map<std::size_t, std::string> choose_loads(const AllocationRow& row,
                                                                const std::vector<StepRow>& open) const;
  void note(const AllocationRow& before, const AllocationRow& now, const BatchTraces& traces);
  Async<> collect(AllocationRow row, BatchTraces traces);
  Async<> close(AllocationRow row, BatchTraces traces);
  void refuse(const std::string& reason) const;
  void note_damage(const AllocationRow& row, const std::string& key, ExitRecord& record);

  RunContext& context_;
  Store& store_;
  bool needs_one_node_;
  std::set<std::string> told_;
  Strings broken_nodes_;
  DamageWatch damage_{context_, "one allocation"};
  std::int64_t lone_allocation_ = 0;
  std::set<std::string> damaged_keys_;
  std::map<std::int64_t, Stopwatch> awaiting_files_;
};

}  // namespace sweepd
