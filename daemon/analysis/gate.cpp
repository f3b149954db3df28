#include "daemon/analysis/gate.hpp"

namespace sweepd {

std::optional<GateFailure> decide_gate(const ComparisonSummary& comparison,
                                       const std::vector<Alert>& open_alerts) {
  GateFailure failure{.by_comparison = comparison.has_regression()};
  for (const Alert& alert : open_alerts) failure.open_alerts.push_back(alert.id);
  if (!failure.by_comparison && failure.open_alerts.empty()) return std::nullopt;
  return failure;
}

}  // namespace sweepd
