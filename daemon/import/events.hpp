#pragma once

#include "db/run_store.hpp"

namespace sweepd {

/// After an import is stored as a run that has ended.
struct RunImported {
  RunId run = 0;
};

}  // namespace sweepd
