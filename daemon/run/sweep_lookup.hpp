#pragma once

#include <optional>

#include "daemon/run/messages.hpp"
#include "db/run_store.hpp"
#include "sweeps/spec/sweep_identity.hpp"

namespace sweepd {

/// The sweep that a request means, if it has run. Throws if there are several.
std::optional<SweepIdentity> find_sweep(RunStore& runs, const SweepName& given, uid_t owner,
                                        bool only_theirs);

}  // namespace sweepd
