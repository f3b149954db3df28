#pragma once

#include "sweeps/plan/plan.hpp"

namespace sweepd {

/// Whether the run may give the host to another part-way. What a setup hook has started would be in its way.
bool may_be_interrupted(const RunSpec& spec, const Hooks& of_host);
inline bool has_groups(const RunSpec& spec) { return spec.order == Order::kInterleaved || spec.repeat == 1; }

}  // namespace sweepd
