#pragma once

#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

std::vector<JobSpec> parse_jobs(const YamlNode& node);

/// What the job's scripts expect, and will not get.
Strings warnings_about(const JobSpec& job);

}  // namespace sweepd
