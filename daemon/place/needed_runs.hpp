// Which outlines must be made whole before a run can be judged. The rest is judged from summaries.
#pragma once

#include "db/store.hpp"

namespace sweepd {

/// The latest run, and the latest that succeeded, on that line and on the main one. With `before`, among
/// those ahead of that place.
std::vector<RunRow> outlines_of_baselines(Store& store, const SweepIdentity& sweep,
                                          const std::optional<std::string>& line,
                                          PlaceInHistory before = {INT64_MAX});

/// The recent runs on those lines whose summaries are of other main metrics than this run's.
std::vector<RunRow> outlines_with_other_metrics(Store& store, const RunRow& run);

}  // namespace sweepd
