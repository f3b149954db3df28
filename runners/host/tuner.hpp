#pragma once

#include <optional>

#include "base/cpu_list.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/gpu/gpu_obstacle.hpp"
#include "runners/host/placement.hpp"
#include "runners/host/slots.hpp"
#include "runners/step.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

struct TuneRequest {
  HostAccess host;
  Path journal;
  MachineSpec machine;
  CpuList allowed_cpus;
  Strings allowed_gpus;
  std::vector<OwnStep> own_steps;
  std::optional<Strings> visible_gpus;  ///< The submitter's CUDA_VISIBLE_DEVICES.
  std::set<int> slot_sizes;
  Strings earlier_gpus;  ///< The devices that the run had when it was first tuned, since the host started.
};
SWEEPD_DECLARE_JSON(TuneRequest);

/// What is in effect.
struct Tuning {
  Placement placement;
  GpuChoice gpus;
  StringMap fingerprint;
  Strings warnings;                     ///< For optional settings, and for what cannot be checked.
  std::string refusal;                  ///< For one that is not: the run cannot go on.
  std::optional<GpuObstacle> obstacle;  ///< Someone is using a chosen GPU, so nothing was changed.
  std::vector<Slot> slots;
  /// By UUID, the cards that were left as they are for that reason, while other slots can work.
  std::map<std::string, GpuObstacle> untuned;
  std::optional<CpuQuota> quota;

  [[nodiscard]] Slot whole() const { return {placement, gpus}; }
};
SWEEPD_DECLARE_JSON(Tuning);

/// Puts back what an earlier call left, then applies the settings. Blocks. Throws for a fault of the host.
Tuning tune_machine(const TuneRequest& request);
/// What would become of the request's slots. It changes nothing, and throws only for too few cards.
Strings rehearse_slots(const TuneRequest& request);
/// The models of the cards that the request may use, and of the processor. Throws if a card does not answer.
std::string kind_of_host(const TuneRequest& request);

/// Tells an attempt where to run and what to watch. Slots share their monitor through files in `folder`.
void place_attempt(StepSpec& attempt, const TuneRequest& request, const Tuning& tuning, const Slot& slot,
                   const Path& folder);
/// Throws, with the remedy, if something could not be put back.
void restore_machine(const HostAccess& host, const Path& journal);

}  // namespace sweepd
