// Whether a task may start on its cards.
#pragma once

#include <optional>

#include "runners/gpu/process_owner.hpp"

namespace sweepd {

enum class GpuTrouble { kFault, kBusy, kForeignProcess };
constexpr auto names_of(GpuTrouble /*tag*/) { return std::array{"fault", "busy", "foreign-process"}; }

struct GpuObstacle {
  GpuTrouble kind = GpuTrouble::kFault;
  std::string detail;
};
SWEEPD_DECLARE_JSON(GpuObstacle);

/// One card, while none of the run's jobs is on it.
struct CardLook {
  int index = 0;
  GpuReading reading;
  std::vector<std::pair<GpuProcess, Owner>> processes;
  bool may_hold_own = false;  ///< The run has a service, a setup hook or another slot that may be using it.
  bool is_list_in_doubt = false;  ///< The driver may leave processes out, as in a container.
};
std::optional<GpuObstacle> judge_card(const CardLook& look);

/// By UUID, for the cards on which a task must not start now. Throws GpuFault if one does not answer.
std::map<std::string, GpuObstacle> obstacles_by_card(const HostAccess& host, const GpuChoice& choice);
/// The gravest of those, or the fault.
std::optional<GpuObstacle> gpu_obstacle(const HostAccess& host, const GpuChoice& choice);
std::optional<GpuObstacle> gravest_of(const std::map<std::string, GpuObstacle>& obstacles);

}  // namespace sweepd
