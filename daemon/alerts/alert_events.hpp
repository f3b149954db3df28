#pragma once

#include <array>
#include <optional>

#include "results/alert.hpp"

namespace sweepd {

enum class AlertEvent {
  kOpened,
  kConfirmed,
  kCulprit,
  kExplained,
  kNotReproduced,
  kAcknowledged,
  kRecovered
};
constexpr auto names_of(AlertEvent /*tag*/) {
  return std::array{"opened",         "confirmed",    "culprit",  "explained",
                    "not-reproduced", "acknowledged", "recovered"};
}

/// What has become of it that people should hear of. A suspicion is silent.
std::optional<AlertEvent> event_between(const std::optional<Alert>& before, const Alert& after);

}  // namespace sweepd
