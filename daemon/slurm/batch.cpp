#include "daemon/slurm/batch.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(Batch, version, tuning, gpus, steps, services, slots, load_variables);
SWEEPD_DEFINE_JSON(NodeStatus, node, gpus, fingerprint, warnings, obstacle, is_host_fault, refusal, started,
                   finished, suspended, is_done, slots);

}  // namespace sweepd
