#pragma once

#include "base/types.hpp"

namespace sweepd {

/// Between two lists of facts, such as host fingerprints or packages. An absent value is empty.
struct Difference {
  std::string name;
  std::string before;
  std::string after;
};
SWEEPD_DECLARE_JSON(Difference);

std::vector<Difference> differences(const StringMap& before, const StringMap& after);
/// "kernel 6.1 -> 6.5, gpu.driver none -> 550.54"
std::string describe(const std::vector<Difference>& changes, std::size_t most = 6);

}  // namespace sweepd
