#pragma once

#include "base/names.hpp"
#include "base/types.hpp"

namespace sweepd {

/// Worst first.
enum class Verdict { kMissing, kRegressed, kInconclusive, kUnchanged, kImproved };
constexpr auto names_of(Verdict /*tag*/) {
  return std::array{"missing", "regressed", "inconclusive", "unchanged", "improved"};
}

}  // namespace sweepd
