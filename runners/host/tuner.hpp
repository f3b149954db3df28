#pragma once

#include <optional>

#include "base/cpu_list.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/gpu/gpu_choice.hpp"
#include "runners/host/placement.hpp"
#include "runners/step.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

struct TuneRequest {
  HostAccess host;
  Path journal;
  MachineSpec machine;
  CpuList allowed_cpus;
  Strings allowed_gpus;
  std::vector<std::uint64_t> own_marks;
  std::optional<Strings> visible_gpus;  ///< The submitter's CUDA_VISIBLE_DEVICES.
};
SWEEPD_DECLARE_JSON(TuneRequest);

/// What is in effect.
struct Tuning {
  Placement placement;
  GpuChoice gpus;
  StringMap fingerprint;
  Strings warnings;                     ///< For optional settings.
  std::string refusal;                  ///< For one that is not: the run cannot go on.
  std::optional<GpuObstacle> obstacle;  ///< Someone is using a chosen GPU, so nothing was changed.
};
SWEEPD_DECLARE_JSON(Tuning);

/// Puts back what an earlier call left, then applies the settings. Blocks. Throws for a fault of the host.
Tuning tune_machine(const TuneRequest& request);
/// Tells an attempt where to run and what to watch.
void place_attempt(StepSpec& attempt, const Tuning& tuning, const MachineSpec& machine,
                   const HostAccess& host);
/// Throws, with the remedy, if something could not be put back.
void restore_machine(const HostAccess& host, const Path& journal);

}  // namespace sweepd
