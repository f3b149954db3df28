#pragma once

#include "daemon/api/messages.hpp"

namespace sweepd {

/// Prints what the rules find. Returns 1 if a task with that output would be bad-output.
int try_rules(const TryRules& request);

}  // namespace sweepd
