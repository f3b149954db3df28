#pragma once

#include "runners/host/finding.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

struct DoctorRequest {
  HostAccess host;
  /// The host's `defaults.machine`. What it tunes for every run is no finding.
  MachineSpec defaults;
  /// A run has the host: its load is no finding, and nothing may be timed beside it.
  bool is_busy = false;
};
SWEEPD_DECLARE_JSON(DoctorRequest);

/// Looks at CPUs, boot options, GPUs and noise. It changes nothing, and blocks.
std::vector<Finding> examine_machine(const DoctorRequest& request);

}  // namespace sweepd
