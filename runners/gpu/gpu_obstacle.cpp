#include "runners/gpu/gpu_obstacle.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "runners/host/container.hpp"

namespace sweepd {
namespace {

// In percent.
constexpr double kIdleUtilization = 5;
constexpr double kIdleUtilizationOfDesktop = 50;
/// In MiB. A CUDA context alone takes far more.
constexpr double kEmptyMemory = 8;

/// Without persistence mode each look wakes the card, which then clears its memory and reads as busy.
bool is_just_waking(const GpuReading& reading) {
  return !reading.is_persistent && reading.sample.memory_used.value_or(HUGE_VAL) <= kEmptyMemory;
}

bool lists(const CardLook& look, Owner owner) {
  return std::ranges::any_of(look.processes, [&](const auto& entry) { return entry.second == owner; });
}

bool is_busy_for_others(const CardLook& look) {
  if (lists(look, Owner::kRun) || lists(look, Owner::kAllowed) || is_just_waking(look.reading)) return false;
  const bool may_hide_processes = look.is_list_in_doubt || !look.processes.empty();
  if (look.may_hold_own && may_hide_processes) return false;
  const bool has_desktop = look.reading.has_display || lists(look, Owner::kResident);
  return look.reading.sample.utilization > (has_desktop ? kIdleUtilizationOfDesktop : kIdleUtilization);
}

}  // namespace

SWEEPD_DEFINE_JSON(GpuObstacle, kind, detail);

std::optional<GpuObstacle> judge_card(const CardLook& look) {
  if (!look.reading.fault.empty())
    return GpuObstacle{GpuTrouble::kFault, formatted("{} for GPU {}", look.reading.fault, look.index)};
  Strings strangers;
  for (const auto& [process, owner] : look.processes) {
    if (owner == Owner::kStranger || (owner == Owner::kUnknown && !look.may_hold_own))
      strangers.push_back(describe(process));
  }
  if (!strangers.empty())
    return GpuObstacle{GpuTrouble::kForeignProcess,
                       formatted("{} on GPU {}", join_some(strangers, 5), look.index)};
  if (!is_busy_for_others(look)) return std::nullopt;
  return GpuObstacle{GpuTrouble::kBusy,
                     formatted("GPU {} is {:.0f}% busy, though it lists no process to blame", look.index,
                               look.reading.sample.utilization.value_or(0))};
}

std::map<std::string, GpuObstacle> obstacles_by_card(const HostAccess& host, const GpuChoice& choice) {
  const std::unique_ptr<GpuBackend> backend = gpu_backend(host);
  std::map<std::string, CardLook> looks;
  for (const GpuReading& reading : backend->sample(choice)) {
    looks[reading.uuid] = {.index = choice.find(reading.uuid)->index,
                           .reading = reading,
                           .may_hold_own = !choice.own_steps.empty() || choice.is_shared,
                           .is_list_in_doubt = is_in_container()};
  }
  for (const GpuProcess& process : backend->processes(choice.uuids()))
    looks[process.gpu].processes.emplace_back(process, owner_of(process, choice, host));
  std::map<std::string, GpuObstacle> obstacles;
  for (const auto& [uuid, look] : looks) {
    if (const auto obstacle = judge_card(look)) obstacles[uuid] = *obstacle;
  }
  return obstacles;
}

std::optional<GpuObstacle> gravest_of(const std::map<std::string, GpuObstacle>& obstacles) {
  for (const GpuTrouble kind : {GpuTrouble::kFault, GpuTrouble::kForeignProcess, GpuTrouble::kBusy}) {
    Strings details;
    for (const auto& [uuid, obstacle] : obstacles) {
      if (obstacle.kind == kind) details.push_back(obstacle.detail);
    }
    if (!details.empty()) return GpuObstacle{kind, join_some(details, 3)};
  }
  return std::nullopt;
}

std::optional<GpuObstacle> gpu_obstacle(const HostAccess& host, const GpuChoice& choice) try {
  return gravest_of(obstacles_by_card(host, choice));
} catch (const Error& error) {
  return GpuObstacle{GpuTrouble::kFault, error.what()};
}

}  // namespace sweepd
