#pragma once

#include "daemon/analysis/messages.hpp"

namespace sweepd {

/// The verdicts of a run against its baseline, or against another run.
ComparisonView compare_runs(const CompareRuns& request);

/// The comparison behind a run's gate. Nothing for a run that has no gate.
std::optional<ComparisonSummary> judge_gate(const JudgeGate& asked);

}  // namespace sweepd
