#pragma once

// The one path for every command: commit the step, start its supervisor, wait, read the record.

#include <optional>

#include "daemon/core/loop.hpp"
#include "daemon/run/run_context.hpp"
#include "db/step_store.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// A row for a step of this run, on this host, now.
StepRow new_step(const RunContext& context, StepKind kind, const std::string& title);

/// Fills in what all specs have in common, wherever they run.
void complete_spec(const RunContext& context, const StepRow& step, StepSpec& spec);
/// Completes the spec of a step that is committed already, and starts it here.
void launch_step(RunContext& context, const StepRow& step, StepSpec spec);

struct StepEnd {
  /// Absent if the step was lost, or never started.
  std::optional<ExitRecord> record;
  bool started = true;
};

/// Works alike for a step launched a moment ago and one that an earlier daemon launched.
/// Passes on a cancel. Of a lost step, no process is left when this returns.
Async<StepEnd> await_step(RunContext& context, StepRow step);

/// Stops a lingering step and waits until its processes are gone.
Async<> release_step(RunContext& context, StepRow step);

/// The job's service that is up on this host, or was. With `gpus`, only that of the slot with these cards.
std::optional<StepRow> open_service(const RunContext& context, const std::string& gpus = "");
/// Stops that service, with all its processes.
Async<> release_service(RunContext& context, std::string gpus = "");

/// For a supervisor that ended before it began: throws what it said.
[[noreturn]] void fail_unstarted(const RunContext& context, const StepRow& step);

bool is_of_this_boot(const RunContext& context, const StepRow& step);

}  // namespace sweepd
