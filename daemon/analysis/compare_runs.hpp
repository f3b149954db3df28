#pragma once

#include "daemon/analysis/messages.hpp"

namespace sweepd {

/// The verdicts of a run against its baseline, or against another run.
ComparisonView compare_runs(const CompareRuns& request);

}  // namespace sweepd
