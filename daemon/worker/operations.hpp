#pragma once

#include <functional>

#include "daemon/worker/messages.hpp"
#include "results/measurement.hpp"

namespace sweepd {

/// Reads a sweep, pins its commits, checks for its tools and masks its passwords.
ReadSweepReply read_sweep_for_run(const ReadSweepRequest& request);
/// The passwords that the sweep's files hold now, for a run whose own are gone.
StringMap find_passwords(const Recipe& recipe, const std::vector<Config>& configs,
                         const std::string& host_text);

/// After an attempt: sends its measurements, clears its temporary files and checks its environment.
CollectReply collect(const CollectRequest& request);

/// Returns the folder, or nothing for `publish: none`.
Path publish(const PublishRequest& request);

/// Writes result.json and the report, links the first, and appends to gh-issue.md. It can be repeated.
Path publish_bisection(const BisectionFiles& files);

/// Prints what upstream's scripts print, on the caller's terminal. Returns the exit status.
int score_files(const ScoreFilesRequest& request);

/// Runs a shell or a command in an environment, on the caller's terminal. Returns its exit status.
int run_env_shell(ShellRequest request);

}  // namespace sweepd
