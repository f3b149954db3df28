#pragma once

#include "base/types.hpp"

namespace sweepd {

/// A job's `service:`.
struct ServiceSpec {
  std::string run;
  std::string ready;  ///< Empty: its port accepts a connection.
  std::string reset;
  Seconds timeout{600};
  Strings restart_on;
};
SWEEPD_DECLARE_JSON(ServiceSpec);

constexpr const char* kStartUpMetric = "service_startup";

}  // namespace sweepd
