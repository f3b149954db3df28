#pragma once

#include "runners/gpu/smi/nvidia_smi.hpp"
#include "runners/host/tuning_journal.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

// Each takes one card or more, and throws an Error if one refuses, or does not then show the setting.

void tune_persistence(TuningJournal& journal, const NvidiaSmi& smi, const Strings& uuids, bool wanted);
void tune_power_limit(TuningJournal& journal, const NvidiaSmi& smi, const Strings& uuids, int watts);
/// By application clocks, which can be read and so put back exactly; where the driver has none, by a lock.
void tune_gpu_clocks(TuningJournal& journal, const NvidiaSmi& smi, const Strings& uuids,
                     const GpuClocks& wanted);

}  // namespace sweepd
