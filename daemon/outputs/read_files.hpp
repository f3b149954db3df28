#pragma once

#include "daemon/api/messages.hpp"

namespace sweepd {

/// Prints what a job would store of these files, and what it would leave out. Returns the exit status.
int read_files(const ReadFiles& request);

}  // namespace sweepd
