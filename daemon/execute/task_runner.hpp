#pragma once

#include "daemon/execute/attempts.hpp"

namespace sweepd {

/// Runs tasks on this host, one after another, with their services: on all its cards, or on one slot.
class TaskRunner {
 public:
  /// `gpus` are those of the slot, or empty.
  TaskRunner(RunContext& context, std::string gpus) : context_(context), gpus_(std::move(gpus)) {}

  /// Starts the task's service if that is not up, and otherwise makes an attempt. Returns when either is
  /// done.
  Async<> advance(TaskRow task, const ReadyEnvironment& ready, Slot slot);
  /// Until its outcome is committed this can be called again, by this daemon or the next. False if the
  /// attempt never started, and is forgotten.
  Async<bool> finish(StepRow step);

  /// Which task follows the one that is running. Its service is kept for that.
  std::function<std::optional<TaskRow>()> next_task = [] { return std::nullopt; };
  /// Before an attempt's outcome is stored.
  std::function<void(const StepRow&, AttemptEnd&)> on_end = [](const StepRow& /*step*/, AttemptEnd& /*end*/) {
  };

 private:
  void launch(const StepRow& step, StepSpec spec, const Slot& slot) const;
  [[nodiscard]] bool does_service_go_on(const StepRow& step, const std::optional<ExitRecord>& record) const;
  [[nodiscard]] bool is_service_needed_next() const;
  /// After a probe. It does nothing while the search goes on.
  Async<> finish_search(StepRow step, AttemptEnd end);

  RunContext& context_;
  std::string gpus_;
};

}  // namespace sweepd
