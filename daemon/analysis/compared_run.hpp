#pragma once

#include <optional>

#include "daemon/analysis/goal_gate.hpp"
#include "daemon/analysis/messages.hpp"
#include "daemon/analysis/past.hpp"
#include "daemon/analysis/sides.hpp"
#include "db/store.hpp"
#include "results/trend/level_verdicts.hpp"

namespace sweepd {

/// A run against its baseline, another run or its past, with all that was read for that.
struct ComparedRun {
  /// `is_ending` takes a run that is about to end as ended.
  ComparedRun(Store& store, CompareRuns asked, bool is_ending = false);

  std::vector<CellSummary> cells;  ///< Its summary, if it is set against its past.
  Past past;                       ///< Only the runs that its levels come from.
  CompareRuns request;             ///< With the baseline that its past gave.
  SampleReader reader;
  std::optional<Levels> levels;
  Sides sides;
  Comparisons comparisons;
  GoalsView goals;
  GoalGate goal_gate;
  ComparisonSummary summary;
};

}  // namespace sweepd
