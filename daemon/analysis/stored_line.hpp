#pragma once

#include <vector>

#include "db/store.hpp"
#include "results/trend/line.hpp"

namespace sweepd {

/// How many earlier runs to read beside a run with this summary. Fewer for a very large one, so that they fit
/// in memory.
std::size_t nights_to_read(const std::vector<CellSummary>& summary);

/// A run after those of its past, as their summaries have them.
class StoredLine {
 public:
  /// `reader` is for all of those runs. `summary` is the run's own.
  StoredLine(Store& store, SampleReader& reader, const std::vector<RunRow>& past, const RunRow& run,
             const std::vector<CellSummary>& summary);
  StoredLine(const StoredLine&) = delete;
  StoredLine& operator=(const StoredLine&) = delete;

  Line line;

 private:
  std::vector<RunFigures> nights_;
};

}  // namespace sweepd
