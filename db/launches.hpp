// Which launches count, and what is left out of them.
#pragma once

#include "db/measurement_store.hpp"
#include "db/task_store.hpp"
#include "results/stats/samples.hpp"

namespace sweepd {

/// Whether a task's outcome is the doing of its config, rather than of the host or the user.
bool has_concluded(const TaskRow& task);

/// Adds what its files held that is in no series or, for a task whose figures do not count, why.
void add_left_out(MeasurementStore& store, const TaskRow& task, ConfigSamples& samples);

}  // namespace sweepd
