#pragma once

#include "daemon/analysis/messages.hpp"
#include "daemon/compare/messages.hpp"

namespace sweepd {

/// Without `all`, only the first rankings, and the first entries of each.
std::string describe_rankings(const RankingsView& view, bool all, bool as_markdown);

}  // namespace sweepd
