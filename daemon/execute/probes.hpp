// A task of a job with `capacity` is one search, and each of its attempts is a probe at one load. The attempt
// holds the search as it stands, so the task is simply queued again until that has ended.
#pragma once

#include "daemon/run/run_context.hpp"

namespace sweepd {

/// The search that the task's next attempt belongs to. One that has moved to other hardware begins again.
LoadSearch search_for(const RunContext& context, const TaskRow& task, bool is_in_same_place);

/// Stores what a probe has measured under its load, and as no main metric. The last probe of a search takes
/// over the figures of the others, and adds the capacity, so that the task has them all.
void store_probe(Store& store, const JobSpec& job, const LoadSearch& search);

/// "meets the targets; the capacity is 41.2"
std::string describe_probe(const LoadSearch& search);

}  // namespace sweepd
