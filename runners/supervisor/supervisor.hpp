#pragma once

#include "runners/step.hpp"

namespace sweepd {

/// Runs the phases in order, ends every process that they started, and publishes the exit record.
/// SIGTERM stops the step. It needs no daemon.
void supervise(const StepSpec& spec);

}  // namespace sweepd
