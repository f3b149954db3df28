#pragma once

#include <optional>

#include "daemon/run/run_context.hpp"
#include "runners/draws.hpp"

namespace sweepd {

/// What of a task's files is drawn again in each round. Nothing in a run that keeps them.
std::optional<DrawSpec> draw_of(const RunContext& context, const PlannedTask& task,
                                const Strings& built_caches);

/// Points XDG_CACHE_HOME at the draw's.
void enter_draw(const DrawSpec& draw, Variables& variables);

}  // namespace sweepd
