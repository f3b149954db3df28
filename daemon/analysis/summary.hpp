#pragma once

#include "daemon/analysis/compared_run.hpp"

namespace sweepd {

/// Of one that has all else. `is_ending` takes a run that is about to end as ended.
ComparisonSummary comparison_summary(Store& store, const ComparedRun& compared, bool is_ending);

}  // namespace sweepd
