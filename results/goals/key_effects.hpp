// Which keys of a matrix made a difference in a race.
#pragma once

#include "results/goals/race.hpp"

namespace sweepd {

struct KeyEffect {
  std::string key;
  /// How much worse its worst value is than the winner's, as a fraction, with the other keys held equal.
  double loss = 0;
  bool mattered = false;        ///< That is beyond both the noise and `within`, or it puts cells out.
  bool puts_cells_out = false;  ///< Changing only this key of the winner gives a cell that cannot win.
};

/// For the keys that have several values, the largest loss first. None while the noise is unknown. The race
/// must have a leader.
std::vector<KeyEffect> effects_of_keys(const JobSpec& job, const ConfigRace& race);

}  // namespace sweepd
