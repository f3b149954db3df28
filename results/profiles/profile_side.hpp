#pragma once

#include "results/profiles/profile.hpp"

namespace sweepd {

/// One figure in each period of each profile of a side.
using PeriodValues = std::vector<std::vector<double>>;

/// The median of the profiles' median periods.
double typical_of(const PeriodValues& values);
/// Whether the two differ by more than profiles do among themselves or, with one a side, steps do.
bool is_beyond_noise(const PeriodValues& before, const PeriodValues& after);

/// What some activities cost on one side.
struct Cost {
  PeriodValues calls;
  PeriodValues summed;
  PeriodValues wall;
  std::vector<float> durations;
  double periods = 0;  ///< That the durations are from.
};

/// The profiles of one side, read as one.
struct ProfileSide {
  std::vector<Profile> profiles;
  double scale = 1;  ///< Brings it to the other side's amount of work.

  [[nodiscard]] PeriodValues walls() const;
  [[nodiscard]] Cost cost_of(Accounts Profile::*ledger, const std::vector<const Activity*>& activities) const;
  /// Whether they cost anything in half of the periods of some profile. If not, each of their medians is 0.
  [[nodiscard]] bool is_usual(Accounts Profile::*ledger,
                              const std::vector<const Activity*>& activities) const;
  /// Of the mean period.
  [[nodiscard]] std::map<Activity, Spending> means(Accounts Profile::*ledger) const;
};

}  // namespace sweepd
