// Whether launches are worse when more GPU slots are busy beside them.
#pragma once

#include <optional>
#include <vector>

namespace sweepd {

/// One group of launches.
struct Crowd {
  double busy = 0;  ///< Slots.
  double cost = 0;  ///< A logarithm, signed so that more is worse.
};

struct Crowding {
  double fewest = 0;
  double most = 0;
  double loss = 0;  ///< Between those, as a logarithm.
};

/// Each list has the rounds of one cell. Nothing unless the loss is at least `least_loss`, and beyond doubt.
std::optional<Crowding> find_crowding(const std::vector<std::vector<Crowd>>& cells, double least_loss);

}  // namespace sweepd
