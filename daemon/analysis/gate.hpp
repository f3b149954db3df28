#pragma once

#include "daemon/analysis/messages.hpp"
#include "results/alert.hpp"

namespace sweepd {

/// The one decision behind --fail-on-regression, for every command. Nothing if the gate does not fail.
std::optional<GateFailure> decide_gate(const ComparisonSummary& comparison,
                                       const std::vector<Alert>& open_alerts);

}  // namespace sweepd
