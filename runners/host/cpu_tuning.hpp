#pragma once

// Each throws if the host cannot do it. An empty `cpus` means all that are online.

#include "runners/host/tuning_journal.hpp"

namespace sweepd {

void tune_smt(TuningJournal& journal, const HostAccess& host, bool wanted);
void tune_turbo(TuningJournal& journal, const HostAccess& host, bool wanted);
void tune_governor(TuningJournal& journal, const HostAccess& host, const CpuList& cpus,
                   const std::string& governor);
void tune_frequency(TuningJournal& journal, const HostAccess& host, const CpuList& cpus, int megahertz);

}  // namespace sweepd
