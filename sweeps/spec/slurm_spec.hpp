#pragma once

#include "base/types.hpp"

namespace sweepd {

/// The `slurm:` section. Each member is named as its key; an empty one is left to Slurm.
struct SlurmSpec {
  std::string partition;
  std::string account;
  std::string constraint;
  int gpus = 0;
  std::optional<Seconds> time_limit;
  int max_allocations = 8;
  Strings options;  ///< For sbatch.
};
SWEEPD_DECLARE_JSON(SlurmSpec);

}  // namespace sweepd
