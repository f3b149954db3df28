#pragma once

#include "db/database.hpp"
#include "results/alert.hpp"

namespace sweepd {

/// In the transaction that takes in an entry of a ledger, for each alert that the entry has made or changed.
struct AlertArrived {
  Alert alert;  ///< With this host's numbers for its runs, and no id.
  LedgerId ledger = 0;
  bool is_own = false;  ///< This host added the entry, so it is the one to tell people.
  const Variables& environment;
};

}  // namespace sweepd
