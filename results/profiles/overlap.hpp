#pragma once

#include "results/profiles/timeline.hpp"

namespace sweepd {

/// Gives each piece of work its seconds of its device's busy time. An instant goes in equal parts to the
/// kernels that run in it, or else to the copies, or else to the collectives, which may only be waiting.
std::vector<double> busy_parts(const std::deque<GpuWork>& work, const std::vector<CauseKind>& kinds);

}  // namespace sweepd
