#pragma once

#include "results/profiles/profile.hpp"

namespace sweepd {

/// Says where each step's time went.
Profile account_for(Timeline timeline, ProfileFormat format, Steps steps);

}  // namespace sweepd
