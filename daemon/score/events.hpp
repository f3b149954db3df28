#pragma once

#include "db/run_store.hpp"

namespace sweepd {

/// In the transaction that stores scores with a run that had ended.
struct RunScored {
  RunId run = 0;
};

}  // namespace sweepd
