#pragma once

#include <array>
#include <optional>

#include "base/types.hpp"
#include "sweeps/spec/series_key.hpp"

namespace sweepd {

enum class Profiler { kAuto, kPySpy, kPerf, kNsys, kFiles };
constexpr auto names_of(Profiler /*tag*/) { return std::array{"auto", "py-spy", "perf", "nsys", "files"}; }

/// A config, as one run built it.
struct BuildOfRun {
  std::int64_t run = 0;
  std::string config;
};
SWEEPD_DECLARE_JSON(BuildOfRun);

/// The change that a run of profiled launches is to explain.
struct ExplainSpec {
  std::int64_t of_run = 0;  ///< Whose report shows the answer.
  BuildOfRun before;
  BuildOfRun after;
  SeriesKey series;
  std::optional<double> ratio;  ///< As it was measured without a profiler.
  bool is_gain = false;
  /// The time of one call, if its unit gives that.
  std::optional<double> seconds_before;
  std::optional<double> seconds_after;
  Strings notes;
};
SWEEPD_DECLARE_JSON(ExplainSpec);

}  // namespace sweepd
