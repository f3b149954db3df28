#pragma once

#include "base/types.hpp"

namespace sweepd {

/// Why an installer failed, as far as its words tell.
enum class Trouble {
  kNoSpace,
  kNetwork,  ///< May pass.
  kRefusal,  ///< A definite answer: no solution, a wrong hash, a build that fails.
  kUnclear,  ///< A damaged download cache looks like this.
};
Trouble classify_trouble(std::string_view output);

/// The reason, in one line and in the words of pip, uv, conda or git.
std::string installer_reason(std::string_view output);

}  // namespace sweepd
