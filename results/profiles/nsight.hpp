#pragma once

#include "results/profiles/timeline.hpp"

namespace sweepd {

/// An SQLite export from Nsight Systems. The file is not trusted, and its record of the environment is not
/// read.
Timeline read_nsight(const Path& file);

}  // namespace sweepd
