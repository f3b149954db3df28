#pragma once

#include "daemon/environments.hpp"

namespace sweepd {

/// Commits an attempt at the task, and starts it with its hooks.
StepRow launch_attempt(const RunContext& context, const TaskRow& task, const ReadyEnvironment& ready);

/// Waits for an attempt, collects its results, and stores its outcome in one commit. Until that commit it
/// can be called again, by this daemon or the next. False if the attempt never started, and is forgotten.
Async<bool> finish_attempt(const RunContext& context, StepRow step);

}  // namespace sweepd
