#pragma once

// Stored state as the JSON that clients get. Programs depend on these keys: add to them, never rename one.

#include "daemon/daemon.hpp"

namespace sweepd {

Json run_summary(const RunRow& run);
/// The summary with environments, warnings, and `task_states`: how many tasks are in each.
Json run_overview(Daemon& daemon, RunId id);
/// That, with the tasks.
Json run_view(Daemon& daemon, RunId id);
/// What `check` prints.
Json plan_view(const RunSpec& spec, const Strings& warnings);
/// One attempt, with its verdict and what the monitor recorded.
Json attempt_view(Daemon& daemon, const RunRow& run, const TaskRow& attempt);
Json measurement_view(const MeasurementRow& row, const VariedSettings& varied);
/// What the daemon is doing for a run just now.
Json progress_view(Daemon& daemon, const RunRow& run);
Json uploads_view(Daemon& daemon, RunId id);
/// The uploads of all runs that are yet to be delivered.
Json outbox_view(Daemon& daemon);
/// Why the queue does not move, or null.
Json held_view(Daemon& daemon);

}  // namespace sweepd
