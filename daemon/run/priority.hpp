#pragma once

#include "daemon/run/views.hpp"
#include "db/store.hpp"

namespace sweepd {

/// Whether the run may be set aside part-way. What a setup hook has started would be in another run's way.
bool may_be_interrupted(const RunSpec& spec, const Hooks& of_host);

/// Whether a round of a job must be completed for all configs, and not only for the one that is at it.
inline bool has_groups(const RunSpec& spec) { return spec.order == Order::kInterleaved || spec.repeat == 1; }

/// Fills in `starts_in`. Both lists are the queue, in its order.
void estimate_starts(Store& store, const Hooks& of_host, const std::vector<RunRow>& runs,
                     std::vector<Progress>& views);

}  // namespace sweepd
