#pragma once

#include "base/types.hpp"

namespace sweepd {

/// Each part between slashes in A-Za-z0-9._-, since PyTorch's loader does not decode a key. Different keys
/// stay different.
std::string loadable_key(const std::string& key);

}  // namespace sweepd
