#pragma once

#include "daemon/history/messages.hpp"
#include "db/sample_reader.hpp"
#include "db/store.hpp"

namespace sweepd {

/// One series of one config over the runs that have it.
struct Track {
  std::vector<RunId> runs;
  std::vector<double> values;
  std::vector<const std::string*> settings;  ///< Of the harness.
  std::vector<const std::string*> gpus;
  std::vector<const SeriesName*> names;
  std::vector<ChangePointView> change_points;
};

/// By config and series.
using Tracks = std::map<std::pair<std::string, std::size_t>, Track>;

Tracks load_tracks(Store& store, SampleReader& reader, const std::vector<RunRow>& runs,
                   const ReadHistory& request);

PastRun past_run(Store& store, const RunRow& run);
/// All that have ended, on any line. Throws if there are none.
std::vector<RunRow> runs_of_sweep(Store& store, const ReadHistory& request);

/// A HistoryView.
Verbatim history_of_sweep(const ReadHistory& request);

}  // namespace sweepd
