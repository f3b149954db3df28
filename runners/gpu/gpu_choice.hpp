#pragma once

#include <optional>

#include "runners/gpu/backend.hpp"

namespace sweepd {

/// `wanted` and `allowed` hold indexes, UUIDs or "all". Throws an Error for a GPU that the host lacks or
/// does not allow, or that is not `visible` to the submitter, and GpuFault if it cannot tell. With `lost`, it
/// goes on without the cards that do not answer.
GpuChoice choose_gpus(const GpuBackend& backend, const Strings& wanted, const Strings& allowed,
                      const std::optional<Strings>& visible, Strings* lost = nullptr);

enum class GpuTrouble { kFault, kBusy, kForeignProcess };
constexpr auto names_of(GpuTrouble /*tag*/) { return std::array{"fault", "busy", "foreign-process"}; }

struct GpuObstacle {
  GpuTrouble kind = GpuTrouble::kFault;
  std::string detail;
};
SWEEPD_DECLARE_JSON(GpuObstacle);

/// Why a task must not start now, if it must not.
std::optional<GpuObstacle> gpu_obstacle(const GpuBackend& backend, const GpuChoice& choice);

}  // namespace sweepd
