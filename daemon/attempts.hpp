#pragma once

#include "daemon/environments.hpp"

namespace sweepd {

/// Commits an attempt at the task, or joins a transaction that will. Returns its step, and what that runs.
std::pair<StepRow, StepSpec> begin_attempt(const RunContext& context, const TaskRow& task,
                                           const ReadyEnvironment& ready);
/// Forgets one that never started.
void withdraw_attempt(const RunContext& context, const StepRow& step);
/// Collects its results, and stores its outcome in one commit. Without a record it was lost, as `loss` says.
/// `on_damage` may add to the record if the environment turns out damaged.
Async<> conclude_attempt(const RunContext& context, StepRow step, std::optional<ExitRecord> record,
                         std::string loss,
                         std::function<void(const std::string& key, ExitRecord&)> on_damage = nullptr);

/// Commits an attempt at the task, and starts it with its hooks.
StepRow launch_attempt(const RunContext& context, const TaskRow& task, const ReadyEnvironment& ready);

/// Waits for an attempt, collects its results, and stores its outcome in one commit. Until that commit it
/// can be called again, by this daemon or the next. False if the attempt never started, and is forgotten.
Async<bool> finish_attempt(const RunContext& context, StepRow step);

}  // namespace sweepd
