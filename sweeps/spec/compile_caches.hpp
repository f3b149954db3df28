#pragma once

#include "base/names.hpp"
#include "base/types.hpp"

namespace sweepd {

/// How long a config keeps its compile caches, and what else its measured jobs leave behind.
enum class CacheLife { kRun, kRound };
constexpr auto names_of(CacheLife /*tag*/) { return std::array{"run", "round"}; }

/// Left to themselves these tools share one folder per user, and the first config would warm it for the rest.
Variables compile_caches(const Path& folder);

}  // namespace sweepd
