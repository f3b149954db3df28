#pragma once

#include "daemon/score/messages.hpp"

namespace sweepd {

/// Prints what upstream's scripts print, on the caller's terminal. Returns the exit status.
int score_files(const ScoreFilesRequest& request);

}  // namespace sweepd
