#pragma once

#include <functional>

#include "envmgr/environment.hpp"
#include "envmgr/workshop.hpp"

namespace sweepd {

/// The earlier answer to `question` if it still holds, or else what `ask` gives.
Lock remembered(Workshop& workshop, const Json& question, bool is_all_pinned,
                const std::function<Lock()>& ask);

}  // namespace sweepd
