#pragma once

#include "daemon/api/views.hpp"
#include "db/store.hpp"

namespace sweepd {

/// Fills in `starts_in`. Both lists are the queue, in its order.
void estimate_starts(Store& store, const Hooks& of_host, const std::vector<RunRow>& runs,
                     std::vector<Progress>& views);

}  // namespace sweepd
