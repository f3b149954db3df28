#include "results/profiles/profile_side.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "results/stats/median.hpp"

namespace sweepd {
namespace {

using Values = std::vector<double>;

Values medians_of(const PeriodValues& values) {
  Values medians;
  for (const auto& profile : values) medians.push_back(median_of(profile));
  return medians;
}

Values all_of_side(const PeriodValues& values) {
  Values all;
  for (const auto& profile : values) append(all, profile);
  std::ranges::sort(all);
  return all;
}

double squared_error_of_mean(const Values& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / (count - 1) / count;
}

bool profiles_differ(const Values& before, const Values& after) {
  const auto [old_low, old_high] = std::ranges::minmax(before);
  const auto [new_low, new_high] = std::ranges::minmax(after);
  const bool are_many = std::min(before.size(), after.size()) >= 5;
  const double error = std::sqrt(squared_error_of_mean(before) + squared_error_of_mean(after));
  return (are_many || new_low > old_high || new_high < old_low) &&
         std::abs(median_of(after) - median_of(before)) > 4 * error;
}

/// Outside the sorted values, without their furthest tenth at each end.
bool lies_outside(double value, const Values& sorted) {
  const auto trimmed = sorted.size() / 10;
  return value < sorted[trimmed] || value > sorted[sorted.size() - 1 - trimmed];
}

/// Steps in the same place often do the same work, so a steady difference counts even where steps vary more.
bool differ_step_by_step(const Values& before, const Values& after) {
  if (before.size() != after.size() || before.size() < 4) return false;
  Values differences(before.size());
  std::ranges::transform(after, before, differences.begin(), std::minus{});
  return std::abs(median_of(differences)) > 5 * std::sqrt(squared_error_of_mean(differences));
}

}  // namespace

double typical_of(const PeriodValues& values) { return median_of(medians_of(values)); }

bool is_beyond_noise(const PeriodValues& before, const PeriodValues& after) {
  if (before.size() > 1 && after.size() > 1) return profiles_differ(medians_of(before), medians_of(after));
  if (before.size() == after.size() && differ_step_by_step(before[0], after[0])) return true;
  return lies_outside(typical_of(after), all_of_side(before)) &&
         lies_outside(typical_of(before), all_of_side(after));
}

PeriodValues ProfileSide::walls() const {
  PeriodValues values;
  for (const auto& profile : profiles) {
    for (auto& wall : values.emplace_back(profile.periods)) wall *= scale;
  }
  return values;
}

Cost ProfileSide::cost_of(Accounts Profile::*ledger, const std::vector<const Activity*>& activities) const {
  Cost cost;
  for (const auto& profile : profiles) {
    const auto count = profile.periods.size();
    auto& calls = cost.calls.emplace_back(count);
    auto& summed = cost.summed.emplace_back(count);
    auto& wall = cost.wall.emplace_back(count);
    cost.periods += static_cast<double>(count) / scale;
    for (const auto* activity : activities) {
      const auto found = (profile.*ledger).find(*activity);
      if (found == (profile.*ledger).end()) continue;
      append(cost.durations, found->second.durations);
      for (const auto& [period, spending] : found->second.periods) {
        calls[period] += spending.calls * scale;
        summed[period] += spending.summed * scale;
        wall[period] += spending.wall * scale;
      }
    }
  }
  return cost;
}

bool ProfileSide::is_usual(Accounts Profile::*ledger, const std::vector<const Activity*>& activities) const {
  return std::ranges::any_of(profiles, [&](const Profile& profile) {
    std::size_t periods = 0;
    for (const auto* activity : activities) {
      const auto found = (profile.*ledger).find(*activity);
      if (found != (profile.*ledger).end()) periods += found->second.periods.size();
    }
    return 2 * periods >= profile.periods.size();
  });
}

std::map<Activity, Spending> ProfileSide::means(Accounts Profile::*ledger) const {
  std::map<Activity, Spending> means;
  for (const auto& profile : profiles) {
    const double weight = scale / static_cast<double>(profile.periods.size() * profiles.size());
    for (const auto& [activity, account] : profile.*ledger) {
      auto& mean = means[activity];
      for (const auto& [period, spending] : account.periods) {
        mean += {spending.calls * weight, spending.summed * weight, spending.wall * weight};
      }
    }
  }
  return means;
}

}  // namespace sweepd
