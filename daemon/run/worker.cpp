
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/run/feature.hpp"
#include "envmgr/builder.hpp"
#include "runners/gpu/gpu_obstacle.hpp"
#include "runners/host/tuner.hpp"
#include "runners/step.hpp"
#include "sweeps/spec/driver_path.hpp"

namespace sweepd {

void add_run_operations(Operations& operations) {
  operations.add(+[](const MeasureDisk& asked) { return free_space(asked.folder); });
  operations.add(+[](const TuneHost& asked) { return tune_machine(asked); });
  operations.add(+[](const RehearseSlots& asked) { return rehearse_slots(asked); });
  operations.add(+[](const RestoreHost& asked) {
    restore_machine(asked.host, asked.journal);
    return Nothing();
  });
  operations.add(+[](const CheckGpus& asked) { return gpu_obstacle(asked.host, asked.gpus); });
  operations.add(+[](const FindDriver& asked) {
    const Strings own = driver_folders_in(asked.submitters_path);
    return own.empty() ? driver_folders_in(asked.daemons_path) : own;
  });
  operations.add_standalone(+[](const PrepareEnvironment& asked) {
    write_all(kChannelFd, dump_json(prepare_environment(asked)), "to the supervisor");
    return 0;
  });
}

}  // namespace sweepd
