#pragma once

#include <set>
#include "sweeps/plan/bisect/evidence.hpp"
#include "sweeps/plan/bisect/noise_model.hpp"

namespace sweepd {

/// Whether to follow a test's values, or whether it gives one at all.
enum class Aspect { kCost, kFailure };

/// A run of measured points that seem to be at one level.
struct Plateau {
  std::size_t first = 0;  ///< Positions on the line.
  std::size_t last = 0;
  double level = 0;
  std::size_t launches = 0;
};

/// One test's values along a line of points.
class TestTrack {
 public:
  /// `positions` places the points of the line.
  TestTrack(const Evidence& evidence, const std::map<std::string, std::size_t>& positions, std::size_t test,
            Aspect aspect, double threshold);

  /// The most likely division into plateaus, in order.
  [[nodiscard]] std::vector<Plateau> plateaus() const;

  std::map<std::size_t, Values> values;  ///< By position.
  std::set<std::size_t> skipped;         ///< Positions that give this test no value.
  NoiseModel noise{{}, 1};
};

/// What a launch says of a test, if anything.
std::optional<double> value_in(const Observation& observation, std::size_t test, Aspect aspect);
double least_spread(double threshold);

}  // namespace sweepd
