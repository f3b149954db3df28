#pragma once

#include <array>

#include "base/types.hpp"

namespace sweepd {

enum class Outcome { kDelivered, kPassingFailure, kRefused, kNeedsCredentials };
constexpr auto names_of(Outcome /*tag*/) {
  return std::array{"delivered", "passing-failure", "refused", "needs-credentials"};
}

}  // namespace sweepd
