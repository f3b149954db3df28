#pragma once

#include "db/run_store.hpp"

namespace sweepd {

/// In the transaction that stores a new alert, or news of one.
struct AlertChanged {
  RunId raised_by = 0;
  const Variables& environment;  ///< Of the user who changed it. Empty if the daemon did.
};

}  // namespace sweepd
