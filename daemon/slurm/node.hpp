#pragma once

#include "base/types.hpp"

namespace sweepd {

/// Runs the batch in an allocation's folder.
void run_node(const Path& folder);

}  // namespace sweepd
