// A job's `targets`, `capacity` and `best`.
#pragma once

#include "sweeps/read/fields.hpp"
#include "sweeps/spec/job_spec.hpp"

namespace sweepd {

/// Reads them into a job that has its cells and its answers.
void read_goals(const Fields& fields, JobSpec& job);

/// Throws unless the job's goals fit its cells.
void require_goals_fit_cells(const JobSpec& job, const Location& where);

}  // namespace sweepd
