#pragma once

#include "db/store.hpp"

namespace sweepd {

/// The earlier runs of its sweep that a run is comparable with.
struct Past {
  std::vector<RunRow> runs;  ///< Oldest first.
  bool is_of_own_line = false;
  /// For a run of one config: the last such run that succeeded, and still has its measurements.
  std::optional<RunId> baseline;
};

/// The gate, alerts, history, reports and the dashboard all go by this. It takes the first of these that has
/// any run: the run's own line, the main line, and all runs that were not pull requests. The baseline comes
/// from the first of them that has one. Cancelled runs, bisections and follow-ups never count.
Past past_of(Store& store, const RunRow& run, std::size_t most);

/// The same, but a branch has the main line's until it has run often enough to be a nightly. Otherwise a slow
/// branch would pass on its second push.
Past past_for_gate(Store& store, const RunRow& run, std::size_t most);

}  // namespace sweepd
