#pragma once

#include "daemon/analysis/messages.hpp"
#include "daemon/compare/messages.hpp"
#include "results/stats/along.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

RankingsView rank_settings(const RankSettings& request);

}  // namespace sweepd
