#pragma once

#include <functional>

#include "base/types.hpp"

namespace sweepd {

/// Calls `store`, which takes in parts of `origin`. What that throws for a malformed one becomes an input
/// error.
void blaming_parts_of(const std::string& origin, const std::function<void()>& store);

}  // namespace sweepd
