#pragma once

#include <optional>

#include "daemon/protocol/hold.hpp"
#include "runners/gpu/gpu_obstacle.hpp"

namespace sweepd {

inline std::optional<Hold> hold_for(const std::optional<GpuObstacle>& obstacle) {
  if (!obstacle) return std::nullopt;
  return Hold{obstacle->kind == GpuTrouble::kForeignProcess ? HoldKind::kForeignProcess
              : obstacle->kind == GpuTrouble::kBusy         ? HoldKind::kGpuBusy
                                                            : HoldKind::kHostFault,
              obstacle->detail};
}

}  // namespace sweepd
