#pragma once

#include <functional>
#include <optional>

#include "daemon/core/loop.hpp"
#include "daemon/run/environments.hpp"
#include "daemon/run/run_context.hpp"
#include "db/step_store.hpp"
#include "db/task_store.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// Gives a phase of the submitter's the task's environment, folder and grace.
void enter_environment(const RunContext& context, const PlannedTask& task, const Environment& environment,
                       Phase& phase);

/// A step that is committed, and what it is to run.
struct BegunStep {
  StepRow row;
  StepSpec spec;
};

/// Commits an attempt at the task, or joins a transaction that will. Returns its step, and what that runs.
/// `service` is the step that serves it, or 0.
BegunStep begin_attempt(const RunContext& context, const TaskRow& task, const ReadyEnvironment& ready,
                        StepId service);
/// Forgets one that never started.
void withdraw_attempt(const RunContext& context, const StepRow& step);

/// What an executor knows of how an attempt ended.
struct AttemptEnd {
  std::optional<ExitRecord> record;
  std::string loss;  ///< Why there is no record.
  bool is_environment_in_use = false;
  /// Then the environment is checked only after the last attempt that the service sees to.
  bool does_service_go_on = false;
  std::optional<double> busy_slots;
  /// May add to the record if the environment turns out damaged.
  std::function<void(const std::string& key, ExitRecord&)> on_damage;
};

/// Collects its results, and stores its outcome in one commit.
Async<> conclude_attempt(const RunContext& context, StepRow step, AttemptEnd end);
/// Checks the environment and removes spent caches. A probe leaves that undone, as another may follow on its
/// service. `end` must have a record.
Async<> tidy_after_search(const RunContext& context, OpenAttempt last, AttemptEnd end);
/// "[3/8] text"
std::string with_position(const RunContext& context, const std::string& text);

}  // namespace sweepd
