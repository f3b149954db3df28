#pragma once

#include "base/names.hpp"
#include "base/types.hpp"

namespace sweepd {

/// Worst first.
enum class Verdict { kMissing, kRegressed, kInconclusive, kUnchanged, kImproved };
constexpr auto names_of(Verdict /*tag*/) {
  return std::array{"missing", "regressed", "inconclusive", "unchanged", "improved"};
}

enum class NoiseSource { kHost, kOwn };
constexpr auto names_of(NoiseSource /*tag*/) { return std::array{"host", "own"}; }

enum class Rank { kBest, kTied, kWorse };
constexpr auto names_of(Rank /*tag*/) { return std::array{"best", "tied", "worse"}; }

}  // namespace sweepd
