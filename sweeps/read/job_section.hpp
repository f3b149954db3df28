#pragma once

#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

std::vector<JobSpec> parse_jobs(const YamlNode& node);

/// What the job's scripts expect, and will not get.
Strings warnings_about(const JobSpec& job);

/// Throws unless each cell has a number of cards under the matrix key that `gpus_per_task` names.
void require_cards_in_cells(const JobSpec& job, const Location& where);

}  // namespace sweepd
