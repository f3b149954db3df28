#pragma once

#include "daemon/bisect/messages.hpp"

namespace sweepd {

/// Turns a bisection's stored launches into evidence, and asks the search what is next.
BisectionReply advance_bisection(const AdvanceBisection& request);

}  // namespace sweepd
