// What the dashboard shows of sweeps.
#pragma once

#include "daemon/history/messages.hpp"

namespace sweepd {

std::vector<SweepCard> read_sweep_cards(const ReadSweeps& request);
SweepPage read_sweep_page(const ReadSweepPage& request);

}  // namespace sweepd
