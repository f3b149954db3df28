#include "results/trend/suspicion.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "results/stats/distributions.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// Between nights, until there is any to learn from.
constexpr double kAssumedNoise = 0.01;
/// How many nights of its own the others of its config are worth to a series.
constexpr double kMostBorrowed = 120;
/// For each job and cell. Each costs some ten launches, so this adds under a tenth to a nightly of one.
constexpr double kFalseSuspicionsPerNight = 3.0 / 365;

/// The distances from their level of the nights before `end`, the largest first.
std::vector<double> departures_before(const Course& course, std::size_t end) {
  std::vector<double> departures;
  for (std::size_t at = end - std::min(end, kNightsOfUse); at < end; ++at) {
    const Course::Night& night = course.nights()[at];
    if (night.departure) departures.push_back(*night.departure);
  }
  std::ranges::sort(departures, std::greater());
  return departures;
}

Spread own_spread(const std::vector<double>& departures) {
  if (departures.empty()) return {};
  const auto count = static_cast<double>(departures.size());
  const double of_rest =
      std::inner_product(departures.begin() + 1, departures.end(), departures.begin() + 1, 0.0);
  const double without_largest = std::sqrt(of_rest / std::max(count - 1, 1.0));
  if (is_lone_accident(departures.front(), without_largest, departures.size()))
    return {without_largest, count - 1};
  return {std::sqrt((of_rest + departures.front() * departures.front()) / count), count};
}

/// A few spikes make a series' spread so wide that a real loss hides in it. So a large one is also set
/// against how often the series has been that far out: once may be chance, and for two nights running far
/// more is.
bool is_seldom(double rise, std::size_t nights, const std::vector<double>& departures) {
  const std::size_t allowed = nights == 1 ? 1 : std::max<std::size_t>(1, departures.size() / 10);
  return allowed >= departures.size() || rise > 1.25 * departures[allowed];
}

/// The last night has lost much of a gain that was too young to be a level. Only measuring can tell whether
/// that was luck.
std::optional<LevelStep> undone_gain(const Course& course, double max_loss) {
  const std::vector<Course::Night>& nights = course.nights();
  const Course::Night& tonight = nights.back();
  std::vector<double> costs;
  std::size_t first = nights.size() - 1;
  while (first > course.start() + 1 && nights[first - 1].level - nights[first - 1].cost > max_loss / 2 &&
         tonight.cost - nights[first - 1].cost > max_loss / 2)
    costs.push_back(nights[--first].cost);
  if (costs.empty()) return std::nullopt;
  const double gained = median_of(costs);
  if (tonight.cost - gained < std::max(max_loss, course.least_step()) || first < kFewestNights ||
      !is_seldom(nights[first].level - gained, 1, departures_before(course, first)))
    return std::nullopt;
  return LevelStep{.onsets = {tonight.number},
                   .found = tonight.number,
                   .before = gained,
                   .after = tonight.cost,
                   .undoes_gain = true};
}

}  // namespace

void Neighbours::add(const Course& course) {
  if (course.nights().empty()) return;
  const Spread own = own_spread(departures_before(course, course.nights().size() - 1));
  if (own.freedom > 0) deviations_.push_back(own.deviation);
  usual_.reset();
}

Spread Neighbours::spread_of(const Course& course, std::size_t at) const {
  const std::vector<double> departures = departures_before(course, at);
  Spread spread = own_spread(departures);
  if (spread.freedom < kFewestNights - 1) {
    spread = {std::max(spread.deviation, kAssumedNoise), kMostBorrowed};
  } else if (spread.deviation > 0 && deviations_.size() > 1) {
    if (!usual_) usual_ = median_of(deviations_);
    const double own = spread.freedom;
    // An estimate from n nights is off by 1 / sqrt(2n) or so.
    const bool is_like_them =
        *usual_ > 0 && std::abs(std::log(spread.deviation / *usual_)) < 2.5 / std::sqrt(2 * own);
    const double borrowed =
        is_like_them ? std::min(kMostBorrowed, own * static_cast<double>(deviations_.size() - 1) / 2) : 0;
    const double sum = own * spread.deviation * spread.deviation + borrowed * *usual_ * *usual_;
    spread = {std::sqrt(sum / (own + borrowed)), own + borrowed};
  }
  // The first nights of a new level say less of where it is.
  if (const std::size_t held = at - std::min(at, course.start()); held > 0 && course.start() > 0)
    spread.deviation *= std::sqrt(1 + 1 / static_cast<double>(held * held));
  spread.deviation = std::max(spread.deviation, course.error());
  spread.reach = departures.size() > 1 ? departures[1] : 0;
  return spread;
}

std::optional<LevelStep> suspicion_in(const Course& course, const Neighbours& neighbours,
                                      const Caution& caution) {
  if (!course.can_judge()) return std::nullopt;
  const std::vector<Course::Night>& nights = course.nights();
  const double risk = 2 * kFalseSuspicionsPerNight / static_cast<double>(caution.rivals);
  std::optional<Clearing> cleared = caution.cleared;
  if (cleared && (cleared->night + kLongestOnset < nights.back().number ||
                  cleared->night < nights[course.start()].number))
    cleared.reset();

  std::optional<LevelStep> earliest;
  std::vector<double> costs;
  for (std::size_t at = nights.size() - 1; at > course.start() && costs.size() < kLongestOnset; --at) {
    if (cleared && nights[at].number <= cleared->night) break;
    costs.push_back(nights[at].cost);
    const double least = std::ranges::min(costs);
    // What the host did on one night may be a commit's doing on the next, so a large loss is measured again.
    const bool is_excused = cleared && least - nights[at].level < caution.max_loss;
    const double level = is_excused ? std::max(nights[at].level, cleared->cost) : nights[at].level;
    const double rise = least - level;
    if (rise <= course.least_step()) continue;
    const Spread spread = neighbours.spread_of(course, at);
    const bool is_beyond_noise =
        rise > 2 * spread.deviation && rise > students_t_bound(spread.freedom, risk) * spread.deviation;
    if (is_beyond_noise ||
        (rise >= caution.max_loss && is_seldom(rise, costs.size(), departures_before(course, at))))
      earliest = {{nights[at].number}, nights.back().number, level, median_of(costs)};
  }
  return earliest ? earliest : undone_gain(course, caution.max_loss);
}

}  // namespace sweepd
