#pragma once

#include <optional>

#include "daemon/protocol/message.hpp"

namespace sweepd {

enum class HoldKind {
  kPaused,
  kDisk,
  kHostLock,
  kForeignProcess,
  kGpuBusy,
  kHostFault,
  kUnusableLock,
  kExecutor
};
constexpr auto names_of(HoldKind /*tag*/) {
  return std::array{"paused",   "disk",       "host-lock",     "foreign-process",
                    "gpu-busy", "host-fault", "unusable-lock", "executor"};
}

/// Why the queue does not move.
struct Hold {
  HoldKind kind = HoldKind::kHostFault;
  std::string detail;

  bool operator==(const Hold& other) const = default;
  SWEEPD_FIELDS(kind, detail);
};

std::string sentence_of(const Hold& hold);
Text sentence_of(const std::optional<Hold>& hold);

}  // namespace sweepd
