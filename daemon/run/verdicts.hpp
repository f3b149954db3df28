#pragma once

// The scheduler's decisions, apart from their effects.

#include <optional>

#include "db/run_store.hpp"
#include "db/task_store.hpp"
#include "envmgr/environment.hpp"
#include "runners/step.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

constexpr int kMaxRerunsAfterLoss = 3;

/// `record` is absent for an attempt that was lost. `output_problem` is empty if its files were sound.
AttemptResult judge_attempt(const std::optional<ExitRecord>& record, const std::string& output_problem,
                            bool cancelled);

/// `task` is as it was before this attempt.
bool should_run_again(const TaskRow& task, const JobSpec& job, const AttemptResult& result, int reruns);

RunState final_state(const RunRow& run, std::int64_t unsuccessful_tasks);

/// Environments that must be in the cache together, and how many more would fit beside them.
class CacheWindow {
 public:
  explicit CacheWindow(Bytes limit) : limit_(limit) {}

  void add(const Environment& environment);
  [[nodiscard]] const Strings& keys() const { return keys_; }
  [[nodiscard]] bool is_over_limit() const { return total_ > limit_; }
  /// What the next is expected to add: as much as the last did.
  [[nodiscard]] Bytes expected_size() const { return last_added_; }
  /// `spare_disk` is what may be written before the disk is too full to run tasks.
  [[nodiscard]] std::size_t room(Bytes spare_disk) const;

 private:
  Bytes limit_;
  Strings keys_;
  std::map<std::string, Bytes> parts_;
  Bytes total_ = 0;
  Bytes last_added_ = 0;
};

/// Of a task that the run's own timeout ended, or kept from starting.
std::string overdue_reason(const RunSpec& spec);

}  // namespace sweepd
