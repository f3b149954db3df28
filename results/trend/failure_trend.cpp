#include "results/trend/failure_trend.hpp"

#include <algorithm>
#include <cmath>

#include "results/stats/distributions.hpp"
#include "results/trend/course.hpp"

namespace sweepd {
namespace {

NightsLaunches total_of(std::span<const NightsLaunches> nights) {
  NightsLaunches total;
  for (const NightsLaunches& night : nights) {
    total.tried += night.tried;
    total.failed += night.failed;
  }
  return total;
}

double share_of(const NightsLaunches& launches) {
  return static_cast<double>(launches.failed) / static_cast<double>(launches.tried);
}

}  // namespace

std::optional<FailureStep> failure_step_in(std::span<const NightsLaunches> nights, std::size_t flaky) {
  if (nights.empty() || nights.back().failed == 0) return std::nullopt;
  const double risk = std::min(0.003, 0.01 / static_cast<double>(flaky));
  std::optional<FailureStep> likeliest;
  double least_chance = risk;
  std::size_t bad_nights = 0;
  for (std::size_t onset = nights.size() - 1; onset > 0 && onset + kLongestOnset >= nights.size(); --onset) {
    if (nights[onset].failed == 0) continue;
    ++bad_nights;
    const NightsLaunches before = total_of(nights.first(onset));
    const NightsLaunches after = total_of(nights.subspan(onset));
    if (before.tried == 0) continue;
    const double chance = chance_of_as_many_failures(before.tried, before.failed, after.tried, after.failed);
    if (chance >= least_chance) continue;
    least_chance = chance;
    // One bad night, however bad, must not carry a stray failure beside it.
    const NightsLaunches worst = std::ranges::max(nights.subspan(onset), {}, &NightsLaunches::failed);
    const bool has_lasted =
        bad_nights > 1 && chance_of_as_many_failures(before.tried, before.failed, after.tried - worst.tried,
                                                     after.failed - worst.failed) < 10 * risk;
    likeliest = {onset, share_of(before), share_of(after), has_lasted};
  }
  return likeliest;
}

bool has_stopped_failing(std::span<const NightsLaunches> nights, double before, double after) {
  constexpr double kLuck = 0.01;
  for (std::size_t count = 1; count <= nights.size(); ++count) {
    const NightsLaunches latest = total_of(nights.last(count));
    if (latest.tried > 0 && std::pow(1 - after, static_cast<double>(latest.tried)) < kLuck)
      return share_of(latest) <= before + (after - before) / 4;
  }
  return false;
}

}  // namespace sweepd
