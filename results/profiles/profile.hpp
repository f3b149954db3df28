#pragma once

#include <set>

#include "results/profiles/stack_tree.hpp"

// A profile, reduced to what a comparison needs. A period is a step, or the whole profile if steps are not
// used.
namespace sweepd {

enum class ProfileFormat { kKineto, kNsight, kFolded };

/// What time is spent on.
struct Activity {
  CauseKind kind = CauseKind::kKernel;
  std::string name;
  std::string caller;        ///< The innermost operator or function around it.
  std::string outer_caller;  ///< The outermost operator.
  int device = 0;

  bool operator<(const Activity& other) const {
    return std::tie(kind, name, caller, outer_caller, device) <
           std::tie(other.kind, other.name, other.caller, other.outer_caller, other.device);
  }
};

struct Spending {
  double calls = 0;
  double summed = 0;  ///< Of the durations.
  double wall = 0;    ///< Its part of the period's time.

  void operator+=(const Spending& more) {
    calls += more.calls;
    summed += more.summed;
    wall += more.wall;
  }
};

struct Account {
  std::map<std::size_t, Spending> periods;
  std::vector<float> durations;

  void charge(std::size_t period, double duration, double wall) {
    periods[period] += {1, duration, wall};
    durations.push_back(static_cast<float>(duration));
  }
};

using Accounts = std::map<Activity, Account>;

/// Host time in a step that no operator accounts for.
constexpr std::string_view kOutsideOperators = "code outside any operator";

struct Profile {
  ProfileFormat format = ProfileFormat::kKineto;
  bool has_steps = false;
  std::vector<double> periods;     ///< The wall time of each.
  Accounts gpu;                    ///< With the idle time, these add up to each period.
  Accounts host;                   ///< Self time on each thread, without waits for the GPU.
  StackTree stacks;                ///< Of the mean period. Only without GPU work.
  double sample = 0;               ///< The time that one sample stands for, if it is made of samples.
  bool is_in_nanoseconds = false;  ///< As folded stacks with large weights are taken to be.
  std::set<std::string> cards;
  std::size_t devices = 0;
  std::optional<std::int64_t> ranks;
  ProfileFigures figures;
  Strings notes;
  Strings warnings;
};

enum class Steps { kUsed, kIgnored };

/// A quick look, to tell a job's profiles from its other files.
bool looks_like_profile(const Path& file);

/// By content. A fault names the file.
Profile read_profile(const Path& file, Steps steps = Steps::kUsed);

}  // namespace sweepd
