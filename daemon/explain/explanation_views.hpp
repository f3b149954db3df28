#pragma once

#include "daemon/explain/messages.hpp"
#include "db/store.hpp"

namespace sweepd {

/// Those of a run, or the one that it records. Oldest first.
std::vector<ExplanationView> explanation_views(Store& store, RunId run);

}  // namespace sweepd
