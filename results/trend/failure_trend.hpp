// Steps in how often a benchmark fails.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace sweepd {

/// Of one series on one night. Both are zero where that is not known.
struct NightsLaunches {
  std::size_t tried = 0;
  std::size_t failed = 0;

  [[nodiscard]] bool has_all_failed() const { return tried > 0 && failed == tried; }
};

/// A rise in how often a series' launches give no value.
struct FailureStep {
  std::size_t onset = 0;
  double before = 0;  ///< The shares of the launches.
  double after = 0;
  bool has_lasted = false;
};

/// One that has gone on until the last night. `flaky` is the number of series that have ever failed, since
/// each of those is a chance of a false one.
std::optional<FailureStep> failure_step_in(std::span<const NightsLaunches> nights, std::size_t flaky);

/// Whether the last of these nights, which are those since the step, fail as seldom as before it.
bool has_stopped_failing(std::span<const NightsLaunches> nights, double before, double after);

}  // namespace sweepd
