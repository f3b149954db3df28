#pragma once

#include "results/profiles/profile_side.hpp"

namespace sweepd {

struct Suspect {
  Cause cause;
  double summed_change = 0;  ///< Of its durations, whatever overlaps them.
  bool stands_out = false;   ///< From the noise.
};

/// Everything in one ledger of both sides, with the largest change first.
std::vector<Suspect> suspects_in(const ProfileSide& before, const ProfileSide& after,
                                 Accounts Profile::*ledger);

}  // namespace sweepd
