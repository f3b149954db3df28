#include "results/stats/levels.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "results/stats/median.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kLongestOnset = 8;  ///< How many nights back a step may have begun.
constexpr std::size_t kLevelNights = 30;
constexpr std::size_t kFewestNights = 3;  ///< To tell the noise from, with one launch a night.
constexpr double kAssumedNoise = 0.01;    ///< Between nights, until there are that many.
constexpr double kLeastNoise = 0.002;
constexpr double kBorrowedFreedom = 3;
/// A step must be this many times likelier than luck, for each series that is watched.
constexpr double kOddsPerSeries = 7;
constexpr double kLeastOdds = 300;

/// Of the latest. Of two that disagree, the better, as outliers are slow.
double level_of(std::span<const double> costs, double noise) {
  costs = costs.last(std::min(costs.size(), kLevelNights));
  if (costs.size() == 2 && std::abs(costs[0] - costs[1]) > 4 * noise) return std::min(costs[0], costs[1]);
  return median_of({costs.begin(), costs.end()});
}

double students_density(double z, double freedom) {
  return (1 - 1 / (4 * freedom)) / std::sqrt(2 * std::numbers::pi) *
         std::pow(1 + z * z / freedom, -(freedom + 1) / 2);
}

bool is_within(const Episode& episode, std::size_t night) {
  return episode.end && night >= episode.first && night < *episode.end;
}

}  // namespace

Levels::Levels(std::vector<Course> courses, double min_effect)
    : courses_(std::move(courses)), least_step_(std::max(std::log1p(min_effect), 1e-4)) {
  for (const Course& course : courses_) {
    Past& past = pasts_.emplace_back();
    for (std::size_t night = 0; night + 1 < course.costs.size(); ++night) {
      const auto hides = [&](const Episode& episode) { return is_within(episode, night); };
      const auto begins_level = [&](const Episode& episode) {
        return !episode.end && episode.first == night;
      };
      if (std::any_of(course.episodes.begin(), course.episodes.end(), begins_level))
        past.first_of_level = past.costs.size();
      if (std::isnan(course.costs[night]) ||
          std::any_of(course.episodes.begin(), course.episodes.end(), hides))
        continue;
      past.nights.push_back(night);
      past.costs.push_back(course.costs[night]);
    }
  }
  learn_noise();
  for (std::size_t at = 0; at < courses_.size(); ++at) learn_outliers(courses_[at], pasts_[at]);
}

// From the jumps between nights, which steps and outliers hardly touch. A quiet series is drawn toward the
// usual noise of the sweep, since it may only have been lucky.
void Levels::learn_noise() {
  std::vector<double> known;
  for (Past& past : pasts_) {
    std::vector<double> jumps;
    for (std::size_t at = 1; at < past.costs.size(); ++at) {
      if (at != past.first_of_level) jumps.push_back(std::abs(past.costs[at] - past.costs[at - 1]));
    }
    if (jumps.empty()) continue;
    const auto middle = jumps.begin() + std::ssize(jumps) / 2;
    std::nth_element(jumps.begin(), middle, jumps.end());
    std::erase_if(jumps,
                  [limit = std::max(4.5 * *middle, least_step_)](double jump) { return jump > limit; });
    for (const double jump : jumps) past.noise += jump * jump / 2;
    past.noise = std::sqrt(past.noise / static_cast<double>(jumps.size()));
    // Neighbouring jumps share a night.
    past.freedom = (2 * static_cast<double>(jumps.size()) + 1) / 3;
    known.push_back(past.noise);
  }
  const double usual = known.empty() ? kAssumedNoise : median_of(known);
  for (Past& past : pasts_) {
    const double drawn =
        std::sqrt((past.freedom * past.noise * past.noise + kBorrowedFreedom * usual * usual) /
                  (past.freedom + kBorrowedFreedom));
    past.noise =
        std::max({past.noise, drawn, past.costs.size() < kFewestNights ? kAssumedNoise : kLeastNoise});
    past.freedom += kBorrowedFreedom;
  }
}

// A night counts if it stands above the median around it. So does one that raised an alert and was gone the
// next.
void Levels::learn_outliers(const Course& course, Past& past) {
  const double margin = std::max(least_step_, 4 * past.noise);
  const auto add = [&](std::size_t night, double size) {
    if (!(size > margin)) return;
    outliers_.add(night, size);
    past.own_outliers += 1;
  };
  const std::vector<double>& costs = past.costs;
  for (std::size_t at = 0; costs.size() >= 3 && at + 1 < costs.size(); ++at) {
    const auto first = costs.begin() + static_cast<std::ptrdiff_t>(at - std::min<std::size_t>(at, 2));
    const auto end = costs.begin() + static_cast<std::ptrdiff_t>(std::min(at + 3, costs.size()));
    const double later = *std::min_element(costs.begin() + static_cast<std::ptrdiff_t>(at) + 1, end);
    if (costs[at] - later > margin / 2 && (at > 0 || costs.size() >= 5))
      add(past.nights[at], costs[at] - median_of({first, end}));
  }
  for (const Episode& episode : course.episodes) {
    if (episode.end == episode.first + 1 && !episode.was_confirmed && *episode.end + 1 < course.costs.size())
      add(episode.first, course.costs[episode.first] - course.costs[*episode.end]);
  }
  outliers_.count_values(costs.size());
}

// An improvement moves the level once it has lasted two nights. So does a loss that is too old to be alerted.
std::size_t Levels::start_of_level(const Past& past) const {
  const std::span<const double> costs = past.costs;
  const double margin = std::max(least_step_, 3.5 * past.noise);
  std::size_t start = past.first_of_level;
  for (std::size_t at = start + 1; at < costs.size(); ++at) {
    if (std::abs(costs[at] - costs[at - 1]) < margin / 2) continue;
    const double level = level_of(costs.subspan(start, at - start), past.noise);
    const bool has_lasted =
        at - start < kFewestNights || (at + 1 < costs.size() && costs[at + 1] < level - margin);
    const bool is_old_loss = at + kLongestOnset <= costs.size() && costs[at] > level + margin &&
                             level_of(costs.subspan(at, kLongestOnset), past.noise) > level + margin;
    if ((costs[at] < level - margin && has_lasted) || is_old_loss) start = at;
  }
  return start;
}

/// How much likelier these nights are after a step, of any size, than as noise and outliers.
double Levels::evidence(const Past& past, const std::vector<double>& rises, double noise) const {
  constexpr double kSpanOfSizes = 5;  // In their logarithm, over which all are equally likely.
  const double own_rate =
      past.own_outliers < 3 ? 0 : past.own_outliers / static_cast<double>(past.costs.size()) / 2;
  const double rate = std::max(outliers_.rate(), own_rate);
  const auto density = [&](double rise) {
    return (1 - rate) * students_density(rise / noise, past.freedom) / noise +
           rate * outliers_.density(rise, noise) + 1e-30;
  };
  const double least = *std::min_element(rises.begin(), rises.end());
  const double centre = rises.size() < 3 ? least : median_of(rises);
  double odds = 0;
  for (int offset = -8; offset <= 8; ++offset) {
    const double size = centre + offset * noise / 2;
    if (size < least_step_) continue;
    // One that is near the noise is far more often an unlucky level than a step.
    double part = noise / 2 / (size * kSpanOfSizes) * std::min(1.0, std::pow(size / (4.5 * noise), 4));
    for (const double rise : rises) part *= density(rise - size) / density(rise);
    odds += part;
  }
  return odds;
}

std::optional<LevelStep> Levels::step_in(std::size_t course) const {
  const Past& past = pasts_[course];
  const Course& own = courses_[course];
  const double tonight = own.costs.back();
  if (std::isnan(tonight) || past.first_of_level >= past.costs.size() ||
      (past.costs.size() < kFewestNights && !own.error))
    return std::nullopt;
  const std::span<const double> held = std::span(past.costs).subspan(start_of_level(past));
  const double noise = std::max(past.noise, own.error.value_or(0));
  const std::size_t reach = std::min(kLongestOnset, held.size());
  if (tonight - level_of(held.first(held.size() - reach + 1), noise) < least_step_ &&
      tonight - level_of(held, noise) < least_step_)
    return std::nullopt;
  std::vector<std::pair<double, LevelStep>> candidates;
  for (std::size_t before = held.size(); before + reach > held.size(); --before) {
    const double level = level_of(held.first(before), noise);
    std::vector<double> rises(held.begin() + static_cast<std::ptrdiff_t>(before), held.end());
    rises.push_back(tonight);
    for (double& rise : rises) rise -= level;
    if (std::min(rises.front(), rises.back()) < std::max(least_step_, noise)) continue;
    const std::size_t onset =
        before == held.size() ? own.costs.size() - 1 : past.nights[past.costs.size() - held.size() + before];
    // The level itself is uncertain.
    const double spread = noise * std::sqrt(1 + 1.57 / static_cast<double>(std::min(before, kLevelNights)));
    // Of outliers nothing is known yet, but its launches agree.
    const bool is_plain = past.costs.size() < kFewestNights && rises.back() > 4 * spread;
    candidates.push_back(
        {is_plain ? INFINITY : evidence(past, rises, spread), {{onset}, level, level_of(rises, noise)}});
  }
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  if (candidates.empty() ||
      candidates.front().first < std::max(kLeastOdds, kOddsPerSeries * static_cast<double>(courses_.size())))
    return std::nullopt;
  LevelStep step = candidates.front().second;
  for (std::size_t at = 1; at < candidates.size() && candidates[at].first > candidates.front().first / 30;
       ++at)
    step.onsets.push_back(candidates[at].second.onsets.front());
  return step;
}

bool Levels::has_recovered(std::size_t course, double level, double size) const {
  const std::vector<double>& costs = courses_[course].costs;
  const double noise = std::max(pasts_[course].noise, courses_[course].error.value_or(0));
  const auto is_back = [&](double cost) {
    return cost - level <= std::min(size / 2, std::max(least_step_, 2.5 * noise));
  };
  // From a small step, one night may be luck.
  return is_back(costs.back()) &&
         (level + size - costs.back() > 4 * noise || (costs.size() > 1 && is_back(costs[costs.size() - 2])));
}

}  // namespace sweepd
