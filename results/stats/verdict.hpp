#pragma once

#include "base/names.hpp"
#include "base/types.hpp"

namespace sweepd {

/// Worst first.
enum class Verdict { kMissing, kRegressed, kInconclusive, kUnchanged, kImproved };
constexpr auto names_of(Verdict /*tag*/) {
  return std::array{"missing", "regressed", "inconclusive", "unchanged", "improved"};
}

enum class GateState { kPassed, kFailed, kUndecided, kNoBaseline };
constexpr auto names_of(GateState /*tag*/) {
  return std::array{"passed", "failed", "undecided", "no-baseline"};
}

/// What keeps a comparison from ruling out a loss of `max_loss`. A person should see to the earlier ones
/// first.
enum class Obstacle {
  kNone,
  kNoValues,
  kOrderOfCells,
  kUnequalWork,
  kFailures,
  kTail,
  kTooFewRounds,
  kNoBaseline,
  // A larger `max_loss` would have passed these.
  kSlowLaunches,
  kTimer,
  kNoise
};

enum class NoiseSource { kHost, kOwn };
constexpr auto names_of(NoiseSource /*tag*/) { return std::array{"host", "own"}; }

/// With too few launches to be called worse, however bad they were, a setting is unknown.
enum class Rank { kBest, kTied, kWorse, kUnknown };
constexpr auto names_of(Rank /*tag*/) { return std::array{"best", "tied", "worse", "unknown"}; }

}  // namespace sweepd
