#pragma once

#include <functional>
#include <optional>

#include "daemon/history/history.hpp"

namespace sweepd {

using TrackChoice = std::function<bool(const Tracks::value_type& entry)>;

/// Gives the tracks their steps. They are found as for alerts, and have each alert's among them. The tracks
/// that are not wanted only show how often there are spikes, and are then taken out.
void find_change_points(Store& store, const SampleReader& reader, const std::vector<RunRow>& runs,
                        Tracks& tracks, const TrackChoice& is_wanted = nullptr,
                        std::optional<double> min_effect = std::nullopt);

}  // namespace sweepd
