#pragma once

#include <optional>

#include "daemon/alerts/alert_events.hpp"

namespace sweepd {

/// In the transaction that stores a new alert or suspicion, or news of one.
struct AlertChanged {
  const Alert& alert;
  std::optional<AlertEvent> event;  ///< That people should hear of.
  const Variables& environment;     ///< Of the user who changed it. Empty if the daemon did.
};

}  // namespace sweepd
