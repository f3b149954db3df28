#include "results/goals/goal_record.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(RaceFigure, value, unit, better, benchmarks);
SWEEPD_DEFINE_JSON(LoadProbe, attempt, load, miss, values, has_failed);
SWEEPD_DEFINE_JSON(LoadSearch, guess, offset, probes, state, load);
SWEEPD_DEFINE_JSON(GoalRecord, values, figure, search, unusable);

}  // namespace sweepd
