#include "sweeps/spec/slurm_spec.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(SlurmSpec, partition, account, constraint, gpus, time_limit, max_allocations, options);

}  // namespace sweepd
