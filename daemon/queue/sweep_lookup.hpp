#pragma once

#include <optional>

#include "daemon/api/messages.hpp"
#include "daemon/core/commands.hpp"
#include "db/run_store.hpp"
#include "sweeps/spec/sweep_identity.hpp"

namespace sweepd {

/// The sweep that a request means, if it has run. Throws if this host has several of its own.
std::optional<SweepIdentity> find_sweep(RunStore& runs, const SweepName& given, uid_t owner,
                                        bool only_theirs);

/// The same for the caller, or for `user` if that is given. One that has not run is named as it was asked
/// for.
SweepIdentity sweep_asked_for(RunStore& runs, const SweepName& given, const Text& user, const Call& call);

}  // namespace sweepd
