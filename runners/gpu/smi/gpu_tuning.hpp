#pragma once

#include "runners/gpu/smi/nvidia_smi.hpp"
#include "runners/host/tuning_journal.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

// Each throws an Error if the card refuses, or does not then show the setting.

void tune_persistence(TuningJournal& journal, const NvidiaSmi& smi, const std::string& uuid, bool wanted);
/// By application clocks, which can be read and so put back exactly; where the driver has none, by a lock.
void tune_power_limit(TuningJournal& journal, const NvidiaSmi& smi, const std::string& uuid, int watts);
void tune_gpu_clocks(TuningJournal& journal, const NvidiaSmi& smi, const std::string& uuid,
                     const GpuClocks& wanted);

}  // namespace sweepd
