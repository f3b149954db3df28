#pragma once

#include <vector>

#include "daemon/analysis/messages.hpp"
#include "daemon/analysis/omissions.hpp"
#include "daemon/analysis/sides.hpp"
#include "results/alert.hpp"

namespace sweepd {

/// All that the gate goes by.
struct GateFacts {
  const ComparisonSummary& summary;  ///< But for its gate.
  const Sides& sides;
  const std::vector<Series>& series;
  const Comparisons& comparisons;
  std::vector<Unmeasured> unmeasured;
  std::vector<Alert> open_alerts;
  bool has_ended = true;
  bool is_cancelled = false;
  bool is_on_own_line = false;  ///< Which has a past.
  std::vector<AnswerView> failing_answers;
};

GateView decide_gate(const GateFacts& facts);
GateView gate_without_baseline(const std::vector<Alert>& open_alerts);
/// A run whose history place has failed it cannot pass, since an alert may be open there.
void doubt_history(GateView& gate, const RunRow& run);

}  // namespace sweepd
