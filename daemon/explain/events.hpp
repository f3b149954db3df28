#pragma once

#include "db/run_store.hpp"

namespace sweepd {

/// The profiled launches that were to explain a run have ended, with an answer or without.
struct RunExplained {
  RunId run = 0;
};

}  // namespace sweepd
