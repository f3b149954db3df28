// Targets, capacities and races in words and tables.
#pragma once

#include "daemon/analysis/goal_views.hpp"

namespace sweepd {

// Each names its config if `with_config` is set.
std::string sentence_of_best(const BestView& best, bool with_config);
std::string sentence_of_capacity(const CapacityView& capacity, bool with_config);
/// "p99_ttft_ms of serve[rate=4]"
std::string name_of_target(const TargetView& target, bool with_config);

/// Without `all`, only the first rows of each table.
std::string describe_goals(const GoalsView& goals, bool all, bool as_markdown);

}  // namespace sweepd
