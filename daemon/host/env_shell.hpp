#pragma once

#include "daemon/host/messages.hpp"

namespace sweepd {

/// Returns the exit status.
int run_env_shell(ShellRequest request);

}  // namespace sweepd
