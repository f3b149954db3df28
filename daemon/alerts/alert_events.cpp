#include "daemon/alerts/alert_events.hpp"

namespace sweepd {

std::optional<AlertEvent> event_between(const std::optional<Alert>& before, const Alert& after) {
  if (after.is_suspicion()) return std::nullopt;
  const Alert known = before.value_or(Alert{.state = AlertState::kSuspected});
  if (known.culprit_commit != after.culprit_commit ||
      known.culprit_packages.size() != after.culprit_packages.size())
    return AlertEvent::kCulprit;
  if (known.cause != after.cause) return AlertEvent::kExplained;
  if (known.state == after.state) return std::nullopt;
  switch (after.state) {
    case AlertState::kConfirmed: return AlertEvent::kConfirmed;
    case AlertState::kNotReproduced: return AlertEvent::kNotReproduced;
    case AlertState::kAcknowledged: return AlertEvent::kAcknowledged;
    case AlertState::kRecovered: return AlertEvent::kRecovered;
    default: return AlertEvent::kOpened;
  }
}

}  // namespace sweepd
