#pragma once

#include "daemon/compare/messages.hpp"
#include "db/database.hpp"
#include "db/run_store.hpp"
#include "db/sample_reader.hpp"
#include "db/store.hpp"

namespace sweepd {

/// One series of one config over the runs that have it.
struct Track {
  std::vector<RunId> runs;
  std::vector<double> values;
  std::map<RunId, std::set<std::string>> settings;  ///< Of the harness.
  std::vector<ChangePointView> change_points;
};
struct History {
  std::map<std::pair<std::string, std::size_t>, Track> tracks;  ///< By config and series.
  std::size_t shortest_level = 0;
};
History read_history_of(Store& store, SampleReader& samples, const std::vector<RunRow>& runs,
                        const ReadHistory& request);

HistoryView history_of_sweep(const ReadHistory& request);

}  // namespace sweepd
