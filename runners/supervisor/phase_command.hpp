#pragma once

#include "base/fd.hpp"
#include "runners/exports.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// What the set-up phases of a step have exported so far.
struct StepExports {
  Exports from_host;
  /// Reaches only the submitter's phases: it must not steer a hook that runs as the daemon's user.
  Exports from_submitter;
};

struct PhaseCommand {
  Strings argv;
  Variables variables;
};
PhaseCommand phase_command(const Phase& phase, const StepExports& exports, const Secrets& secrets);

std::string content_of_channel(const Fd& channel);

/// Reads what a set-up phase wrote to its channel.
Exports exports_in_channel(std::string_view channel);

/// When a job's shell had finished activating, in seconds since 1970.
std::optional<double> start_time_in_channel(std::string_view channel);

/// Besides its environment's mounts, it sees the step's output folder and the run's scratch folder.
void enter_image(const StepSpec& spec, const Phase& phase, Strings& argv, Variables& variables);

}  // namespace sweepd
