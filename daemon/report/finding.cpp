#include "daemon/report/finding.hpp"

#include <algorithm>

#include "daemon/analysis/comparison_text.hpp"

namespace sweepd {
namespace {

const char* name_of_failure(const ComparisonSummary& comparison) {
  if (std::ranges::count(comparison.answers, AnswerVerdict::kDifferent, &AnswerView::verdict) > 0)
    return "different answers";
  if (comparison.has_worse_benchmark() && comparison.count(Verdict::kRegressed) == 0)
    return "missing benchmark";
  if (comparison.has_regression()) return "regression";
  return comparison.gate.alerts.empty() ? "missed target" : "open alert";
}

const char* name_of_finding(const ComparisonSummary& comparison) {
  switch (comparison.gate.state) {
    case GateState::kFailed: return name_of_failure(comparison);
    case GateState::kUndecided: return "undecided";
    case GateState::kPassed: return "passed";
    case GateState::kNoBaseline: break;
  }
  if (!comparison.best.empty()) return "best setting";
  return comparison.capacities.empty() ? "no baseline" : "capacity";
}

}  // namespace

FindingView finding_of(const ComparisonSummary& comparison) {
  return {comparison.gate.state, name_of_finding(comparison), comparison.gate.summary};
}

}  // namespace sweepd
