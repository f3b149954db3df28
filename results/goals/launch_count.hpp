#pragma once

#include "sweeps/spec/spec.hpp"

namespace sweepd {

struct LaunchCount {
  std::size_t expected = 0;  ///< At 2% noise, and if the least rounds settle its verdicts.
  std::size_t most = 0;
};

/// How often a run launches one of its jobs, over all configs, apart from warm-up and retries.
LaunchCount count_launches(const RunSpec& spec, const JobSpec& job);

}  // namespace sweepd
