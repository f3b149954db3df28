// What the gate says, in words.
#pragma once

#include <string>
#include <vector>

#include "daemon/analysis/gate.hpp"

namespace sweepd {

constexpr const char* kHowToResetService =
    "give the service a 'reset' that empties its cache, or list the matrix's keys in its 'restart_on'";

/// A few words, for a row that has an obstacle.
std::string why_unjudged(const Comparison& row, const ComparisonRow& view);
/// `names_loss` adds what the latest of them is about.
std::string sentence_of_alerts(const std::vector<Alert>& open_alerts, bool names_loss);
/// For a gate that has all else. `unjudged` are the rows at the end of its own list of that name.
std::string summary_of_gate(const GateView& gate, const GateFacts& facts,
                            const std::vector<const Comparison*>& unjudged);

}  // namespace sweepd
