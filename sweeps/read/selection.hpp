#pragma once

#include "sweeps/spec/job_spec.hpp"

namespace sweepd {

/// Keeps the jobs that --job names, and of those the cells that --cell does. Values of one key add up, and
/// different keys must all match. A job is narrowed only by the keys that it has, as it may prepare for
/// others.
void select_part(std::vector<JobSpec>& jobs, const Strings& names, const Strings& cells);

}  // namespace sweepd
