#pragma once

#include "daemon/api/views.hpp"
#include "db/run_store.hpp"

namespace sweepd {

RunSummary summary_of(const RunRow& run);

}  // namespace sweepd
