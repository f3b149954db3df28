#pragma once

// What a bisection has measured. A point is a commit or a mix of packages.

#include <set>
#include "base/types.hpp"

namespace sweepd {

/// One launch to make.
struct Probe {
  std::string point;
  /// Set where two points alternate, to be compared on these launches alone.
  std::string partner;
};
SWEEPD_DECLARE_JSON(Probe);

enum class ProbeOutcome { kRan, kHung, kUnbuildable, kSpoilt };

struct Observation {
  Probe probe;
  ProbeOutcome outcome = ProbeOutcome::kRan;
  /// By test: the logarithm of its value, signed so that more is worse. A test that failed has none.
  std::map<std::size_t, double> costs;
};

struct Evidence {
  std::size_t tests = 0;
  std::vector<Observation> observations;
  /// Tests that are missing only from launches that went well, and so were added or removed.
  std::set<std::size_t> never_failed;
  /// How many launches take as long as a build.
  double build_cost = 5;
};

}  // namespace sweepd
