#pragma once

#include "base/names.hpp"

namespace sweepd {

enum class RunState { kQueued, kRunning, kSucceeded, kFailed, kCancelled };
constexpr auto names_of(RunState /*tag*/) {
  return std::array{"queued", "running", "succeeded", "failed", "cancelled"};
}
constexpr bool has_ended(RunState state) { return state != RunState::kQueued && state != RunState::kRunning; }

enum class Priority { kLow, kNormal, kHigh };
constexpr auto names_of(Priority /*tag*/) { return std::array{"low", "normal", "high"}; }

enum class TaskState {
  kQueued,
  kRunning,
  kSucceeded,
  kFailed,
  kCancelled,
  kTimedOut,
  kEnvFailed,
  kBadOutput,
  kLost,
  kSkipped,
  kDisturbed
};
constexpr auto names_of(TaskState /*tag*/) {
  return std::array{"queued",     "running",    "succeeded", "failed",  "cancelled", "timed-out",
                    "env-failed", "bad-output", "lost",      "skipped", "disturbed"};
}

}  // namespace sweepd
