#pragma once

#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"

namespace sweepd {

/// Gives a warning for each job whose values are worse when more slots are busy.
struct FindCrowding : DatabaseReading {
  static constexpr auto kName = "crowding";
  using Reply = Strings;
  std::int64_t run = 0;
  SWEEPD_FIELDS_AFTER(DatabaseReading, run);
};

}  // namespace sweepd
