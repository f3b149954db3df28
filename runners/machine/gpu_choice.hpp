#pragma once

#include "runners/machine/nvidia_smi.hpp"

namespace sweepd {

struct ChosenGpu {
  int index = 0;
  std::string uuid;    ///< Of the card.
  std::string device;  ///< For CUDA_VISIBLE_DEVICES: the card's UUID, or a MIG device's.
  GpuClocks locked;
};
SWEEPD_DECLARE_JSON(ChosenGpu);

/// The GPUs that a run's tasks use, and how to ask about them.
struct GpuChoice {
  std::vector<ChosenGpu> gpus;
  Strings sample_fields;  ///< As this driver names them.
  /// Of the processes that the run's setup hooks keep, which are not foreign.
  std::vector<std::uint64_t> own_marks;

  /// Each card once.
  [[nodiscard]] Strings uuids() const;
  /// For CUDA_VISIBLE_DEVICES.
  [[nodiscard]] std::string devices() const;
  /// Null for another card.
  [[nodiscard]] const ChosenGpu* find(const std::string& uuid) const;
};
SWEEPD_DECLARE_JSON(GpuChoice);

/// `wanted` and `allowed` hold indexes, UUIDs or "all". Throws an Error for a GPU that the host lacks or
/// does not allow, or that is not `visible` to the submitter, and GpuFault if it cannot tell.
GpuChoice choose_gpus(const NvidiaSmi& smi, const Strings& wanted, const Strings& allowed,
                      const std::optional<Strings>& visible);

/// Why a task must not start now: a card does not answer, is busy, or holds a foreign process. Empty if
/// it may.
std::string gpu_obstacle(const NvidiaSmi& smi, const GpuChoice& choice);

}  // namespace sweepd
