// How much host time suspicions may take. Decisions only.
#pragma once

#include <functional>
#include <vector>

#include "base/types.hpp"
#include "results/alert.hpp"

namespace sweepd {

/// What the confirmations of one run may take in all.
Seconds budget_after(Seconds run);

/// The least that confirming a config's job and cell takes.
using CostOfCell = std::function<Seconds(const std::string& config, const SeriesKey& key)>;

/// Shares the budget among suspicions, for their largest steps first. Each keeps only the series that it pays
/// for. One that can pay for none is left as it is, with no budget.
void share_budget(const std::vector<Alert*>& suspicions, Seconds budget, const CostOfCell& cost_of);

}  // namespace sweepd
