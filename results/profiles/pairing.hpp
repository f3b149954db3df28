#pragma once

#include "results/profiles/profile.hpp"

namespace sweepd {

/// An activity's mean period on each side. A side that does not have it is absent.
struct PairedActivity {
  Activity activity;
  std::optional<Spending> before;
  std::optional<Spending> after;

  [[nodiscard]] Spending old_spending() const { return before.value_or(Spending{}); }
  [[nodiscard]] Spending new_spending() const { return after.value_or(Spending{}); }
};

/// Activities that are compared as one.
struct ActivityGroup {
  std::vector<PairedActivity> members;
  std::string replaced_in;  ///< The operator, if some members took the place of the others.
};

/// By exact name, then the leftovers without their arguments, then by the operator in which one kernel gave
/// way to another.
std::vector<ActivityGroup> pair_up(const std::map<Activity, Spending>& before,
                                   const std::map<Activity, Spending>& after);

}  // namespace sweepd
