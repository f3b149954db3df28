#pragma once

#include <array>
#include <optional>

#include "base/types.hpp"

// Why one set of profiles is slower than another. All times are seconds.
namespace sweepd {

enum class CauseKind { kKernel, kCopy, kCommunication, kIdle, kFunction };
constexpr auto names_of(CauseKind /*tag*/) {
  return std::array{"kernel", "copy", "communication", "idle", "function"};
}

enum class Why { kSlower, kFaster, kMoreCalls, kFewerCalls, kNew, kGone, kReplaced };
constexpr auto names_of(Why /*tag*/) {
  return std::array{"slower", "faster", "more-calls", "fewer-calls", "new", "gone", "replaced"};
}

struct Cause {
  std::string name;
  std::string full_name;  ///< As the profile has it.
  CauseKind kind = CauseKind::kKernel;
  std::string caller;  ///< The operator or function; of idle time, the one that grew most on the host.
  double before = 0;   ///< Its part of the wall time, so less than its durations where work overlaps.
  double after = 0;
  std::optional<double> share;  ///< Absent if there is no change to have a share of.
  Why why = Why::kSlower;
  std::optional<double> calls_before;  ///< Samples do not count calls.
  std::optional<double> calls_after;
  std::string replaces;
  std::optional<int> device;  ///< If one of several has most of the change.

  [[nodiscard]] double change() const { return after - before; }
};
SWEEPD_DECLARE_JSON(Cause);

/// A kernel's bar, or a frame of a flame graph. Frames come parents first.
struct Bar {
  std::string name;
  int depth = 0;
  double before = 0;
  double after = 0;
};
SWEEPD_DECLARE_JSON(Bar);

struct CallTotal {
  std::int64_t calls = 0;
  double time = 0;

  void add(double duration) {
    ++calls;
    time += duration;
  }
};
SWEEPD_DECLARE_JSON(CallTotal);

/// Plain sums over a whole file, to check against another tool.
struct ProfileFigures {
  std::string file;
  CallTotal steps;
  CallTotal kernels;
  CallTotal unlaunched_kernels;  ///< Those without an API call.
  CallTotal copies;
  std::map<std::string, double> busy;  ///< By device.
  double uncovered_communication = 0;
  std::map<std::string, CallTotal> longest_kernels;
};
SWEEPD_DECLARE_JSON(ProfileFigures);

/// The benchmark that some profiles are of, with its time as it was measured without a profiler.
struct Focus {
  std::string benchmark;
  double before = 0;
  double after = 0;
  bool has_own_process = false;  ///< The harness was started for it alone.
};
SWEEPD_DECLARE_JSON(Focus);

struct Explanation {
  std::string summary;  ///< The answer, in a sentence.
  std::string kind;     ///< "gpu" or "cpu".
  std::string per;      ///< "step", "call" or "profile".
  double before = 0;
  double after = 0;
  std::vector<Cause> causes;  ///< Largest first.
  double remainder = 0;       ///< Of the change, after the causes.
  Strings warnings;           ///< Why the two sides may not be comparable.
  Strings notes;              ///< What was left out or assumed.
  std::vector<Bar> kernels;
  std::vector<Bar> flame;
  std::vector<ProfileFigures> before_profiles;
  std::vector<ProfileFigures> after_profiles;
};
SWEEPD_DECLARE_JSON(Explanation);

}  // namespace sweepd
