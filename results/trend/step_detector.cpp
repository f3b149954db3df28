#include "results/trend/step_detector.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "results/stats/distributions.hpp"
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
constexpr std::size_t kShortestLevel = 2;

/// The median of the latest runs. If there are only two and they disagree, the faster, as accidents make runs
/// slower.
double level_of(std::span<const double> costs, double noise) {
  costs = costs.last(std::min(costs.size(), kLevelNights));
  if (costs.size() == 2 && std::abs(costs[0] - costs[1]) > 4 * noise) return std::min(costs[0], costs[1]);
  return median_of({costs.begin(), costs.end()});
}

/// How far a night lies from a level by chance. A level that is taken from few nights is uncertain itself.
double spread_about_level(double noise, std::size_t nights) {
  return noise * std::sqrt(1 + 1.57 / static_cast<double>(std::min(nights, kLevelNights)));
}

/// The means of any stretch of a series, less its single outliers, each in a few operations.
class RunningMeans {
 public:
  explicit RunningMeans(std::span<const double> costs) : sums_(costs.size() + 1) {
    for (std::size_t at = 0; at < costs.size(); ++at) {
      // The median of three neighbours, which leaves out a single outlier.
      const std::size_t middle = std::clamp<std::size_t>(at, 1, costs.size() - 2);
      const auto [low, high] = std::minmax(costs[middle - 1], costs[middle + 1]);
      sums_[at + 1] = sums_[at] + std::clamp(costs[middle], low, high);
    }
  }

  /// How far the mean of [onset, end) is from that of [first, onset), in standard errors.
  [[nodiscard]] double contrast(std::size_t first, std::size_t onset, std::size_t end, double noise) const {
    const double share = 1 / static_cast<double>(onset - first) + 1 / static_cast<double>(end - onset);
    return std::abs(mean(onset, end - onset) - mean(first, onset - first)) / (noise * std::sqrt(share));
  }

  /// Rules out most nights of a long history, before any odds are worked out. `start` begins the level so
  /// far.
  [[nodiscard]] bool may_step(std::size_t start, std::size_t onset, double noise) const {
    constexpr double kLeastContrast = 3.5;
    const std::size_t first = onset - std::min(onset - start, kLongestOnset);
    for (std::size_t nights = kShortestLevel; nights <= kLongestOnset; nights *= 2) {
      if (contrast(first, onset, std::min(onset + nights, sums_.size() - 1), noise) > kLeastContrast)
        return true;
    }
    return false;
  }

 private:
  [[nodiscard]] double mean(std::size_t first, std::size_t count) const {
    return (sums_[first + count] - sums_[first]) / static_cast<double>(count);
  }

  std::vector<double> sums_;
};

/// The odds look at a few nights on each side, where a wander can pass for a step. So two levels must also
/// differ as wholes. `bounds` begins with 0 and ends with the number of values.
void merge_alike_levels(std::vector<std::size_t>& bounds, const RunningMeans& means, double noise,
                        double least_contrast) {
  while (bounds.size() > 2) {
    std::size_t weakest = 1;
    const auto contrast = [&](std::size_t at) {
      return means.contrast(bounds[at - 1], bounds[at], bounds[at + 1], noise);
    };
    for (std::size_t at = 2; at + 1 < bounds.size(); ++at) {
      if (contrast(at) < contrast(weakest)) weakest = at;
    }
    if (contrast(weakest) >= least_contrast) return;
    bounds.erase(bounds.begin() + static_cast<std::ptrdiff_t>(weakest));
  }
}

double students_density(double z, double freedom) {
  return (1 - 1 / (4 * freedom)) / std::sqrt(2 * std::numbers::pi) *
         std::pow(1 + z * z / freedom, -(freedom + 1) / 2);
}

bool is_within(const Episode& episode, std::size_t night) {
  return episode.end && night >= episode.first && night < *episode.end;
}

}  // namespace

StepDetector::StepDetector(std::vector<TimeSeries> series, double min_effect)
    : series_(std::move(series)), least_step_(std::max(std::log1p(min_effect), 1e-4)) {
  for (const TimeSeries& own : series_) {
    Record& record = records_.emplace_back();
    for (std::size_t night = 0; night + 1 < own.costs.size(); ++night) {
      const auto hides = [&](const Episode& episode) { return is_within(episode, night); };
      const auto begins_level = [&](const Episode& episode) {
        return !episode.end && episode.first == night;
      };
      if (std::any_of(own.episodes.begin(), own.episodes.end(), begins_level))
        record.first_of_level = record.costs.size();
      if (std::isnan(own.costs[night]) || std::any_of(own.episodes.begin(), own.episodes.end(), hides))
        continue;
      record.nights.push_back(night);
      record.costs.push_back(own.costs[night]);
    }
  }
  learn_noise();
  for (std::size_t at = 0; at < series_.size(); ++at) learn_outliers(series_[at], records_[at]);
}

// From the jumps between nights, which steps and outliers hardly touch. A quiet series is drawn toward the
// usual noise of the sweep, since it may only have been lucky.
void StepDetector::learn_noise() {
  std::vector<double> known;
  for (Record& record : records_) {
    std::vector<double> jumps;
    for (std::size_t at = 1; at < record.costs.size(); ++at) {
      if (at != record.first_of_level) jumps.push_back(std::abs(record.costs[at] - record.costs[at - 1]));
    }
    if (jumps.empty()) continue;
    const auto middle = jumps.begin() + std::ssize(jumps) / 2;
    std::nth_element(jumps.begin(), middle, jumps.end());
    std::erase_if(jumps,
                  [limit = std::max(4.5 * *middle, least_step_)](double jump) { return jump > limit; });
    for (const double jump : jumps) record.noise += jump * jump / 2;
    record.noise = std::sqrt(record.noise / static_cast<double>(jumps.size()));
    // Neighbouring jumps share a night.
    record.freedom = (2 * static_cast<double>(jumps.size()) + 1) / 3;
    known.push_back(record.noise);
  }
  const double usual = known.empty() ? kAssumedNoise : median_of(known);
  for (Record& record : records_) {
    const double drawn =
        std::sqrt((record.freedom * record.noise * record.noise + kBorrowedFreedom * usual * usual) /
                  (record.freedom + kBorrowedFreedom));
    record.noise =
        std::max({record.noise, drawn, record.costs.size() < kFewestNights ? kAssumedNoise : kLeastNoise});
    record.freedom += kBorrowedFreedom;
  }
}

// A night counts if it stands above the median around it. So does one that raised an alert and was gone the
// next.
void StepDetector::learn_outliers(const TimeSeries& own, Record& record) {
  const double margin = std::max(least_step_, 4 * record.noise);
  const auto add = [&](std::size_t night, double size) {
    if (!(size > margin)) return;
    outliers_.add(night, size);
    record.own_outliers += 1;
  };
  const std::vector<double>& costs = record.costs;
  for (std::size_t at = 0; costs.size() >= 3 && at + 1 < costs.size(); ++at) {
    const auto first = costs.begin() + static_cast<std::ptrdiff_t>(at - std::min<std::size_t>(at, 2));
    const auto end = costs.begin() + static_cast<std::ptrdiff_t>(std::min(at + 3, costs.size()));
    const double later = *std::min_element(costs.begin() + static_cast<std::ptrdiff_t>(at) + 1, end);
    if (costs[at] - later > margin / 2 && (at > 0 || costs.size() >= 5))
      add(record.nights[at], costs[at] - median_of({first, end}));
  }
  for (const Episode& episode : own.episodes) {
    if (episode.end == episode.first + 1 && !episode.was_confirmed && *episode.end + 1 < own.costs.size())
      add(episode.first, own.costs[episode.first] - own.costs[*episode.end]);
  }
  outliers_.count_values(costs.size());
}

// An improvement moves the level once it has lasted two nights. So does a loss that is too old to be alerted.
std::size_t StepDetector::start_of_level(const Record& record) const {
  const std::span<const double> costs = record.costs;
  const double margin = std::max(least_step_, 3.5 * record.noise);
  std::size_t start = record.first_of_level;
  for (std::size_t at = start + 1; at < costs.size(); ++at) {
    if (std::abs(costs[at] - costs[at - 1]) < margin / 2) continue;
    const double level = level_of(costs.subspan(start, at - start), record.noise);
    const bool has_lasted =
        at - start < kFewestNights || (at + 1 < costs.size() && costs[at + 1] < level - margin);
    const bool is_old_loss = at + kLongestOnset <= costs.size() && costs[at] > level + margin &&
                             level_of(costs.subspan(at, kLongestOnset), record.noise) > level + margin;
    if ((costs[at] < level - margin && has_lasted) || is_old_loss) start = at;
  }
  return start;
}

/// How much likelier these nights are after a step, of any size, than as noise and outliers.
double StepDetector::evidence(const Record& record, const std::vector<double>& rises, double noise) const {
  constexpr double kSpanOfSizes = 5;  // In their logarithm, over which all are equally likely.
  const double own_rate =
      record.own_outliers < 3 ? 0 : record.own_outliers / static_cast<double>(record.costs.size()) / 2;
  const double rate = std::max(outliers_.rate(), own_rate);
  const auto density = [&](double rise) {
    return (1 - rate) * students_density(rise / noise, record.freedom) / noise +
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

double StepDetector::least_odds() const {
  return std::max(kLeastOdds, kOddsPerSeries * static_cast<double>(series_.size()));
}

std::optional<LevelStep> StepDetector::latest_step(std::size_t index) const {
  const Record& record = records_[index];
  const TimeSeries& own = series_[index];
  const double tonight = own.costs.back();
  if (std::isnan(tonight) || record.first_of_level >= record.costs.size() ||
      (record.costs.size() < kFewestNights && !own.error))
    return std::nullopt;
  const std::span<const double> held = std::span(record.costs).subspan(start_of_level(record));
  const double noise = std::max(record.noise, own.error.value_or(0));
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
    const std::size_t onset = before == held.size()
                                  ? own.costs.size() - 1
                                  : record.nights[record.costs.size() - held.size() + before];
    const double spread = spread_about_level(noise, before);
    // Of outliers nothing is known yet, but its launches agree.
    const bool is_plain = record.costs.size() < kFewestNights && rises.back() > 4 * spread;
    candidates.push_back(
        {is_plain ? INFINITY : evidence(record, rises, spread), {{onset}, level, level_of(rises, noise)}});
  }
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  if (candidates.empty() || candidates.front().first < least_odds()) return std::nullopt;
  LevelStep step = candidates.front().second;
  for (std::size_t at = 1; at < candidates.size() && candidates[at].first > candidates.front().first / 30;
       ++at)
    step.onsets.push_back(candidates[at].second.onsets.front());
  return step;
}

StepDetector::Side StepDetector::judge_side(const Record& record, const std::vector<double>& costs,
                                            double other_level, std::size_t other_nights) const {
  const double sign = costs.front() > other_level ? 1 : -1;
  const double least_rise = std::max(least_step_, record.noise);
  const double spread = spread_about_level(record.noise, other_nights);
  Side best;
  std::vector<double> rises;
  for (const double cost : costs) {
    rises.push_back(sign * (cost - other_level));
    if (rises.size() < kShortestLevel || std::min(rises.front(), rises.back()) < least_rise) continue;
    const double odds = evidence(record, rises, spread);
    if (odds > best.odds) best = {odds, rises.size(), other_level + sign * median_of(rises)};
  }
  return best;
}

// Each side must be unlikely as noise and outliers of the other, or a few slow nights would pass for a level.
StepDetector::Boundary StepDetector::judge_boundary(const Record& record, std::size_t start,
                                                    std::size_t onset) const {
  const std::span<const double> before = std::span(record.costs).subspan(start, onset - start);
  const std::span<const double> after = std::span(record.costs).subspan(onset);
  const auto reach = [](std::span<const double> side) {
    return static_cast<std::ptrdiff_t>(std::min(side.size(), kLongestOnset));
  };
  Boundary boundary;
  boundary.after = judge_side(record, {after.begin(), after.begin() + reach(after)},
                              level_of(before, record.noise), before.size());
  if (boundary.after.nights == 0) return boundary;
  boundary.before = judge_side(record, {before.rbegin(), before.rbegin() + reach(before)},
                               boundary.after.level, boundary.after.nights);
  return boundary;
}

std::vector<std::size_t> StepDetector::bounds_of_levels(const Record& record) const {
  const std::size_t count = record.costs.size();
  std::vector<std::size_t> starts{0};
  if (count < 2 * kShortestLevel) return {0, count};
  // Every night of a history is one more chance of a false step.
  const double odds_needed = least_odds() * static_cast<double>(count);
  const RunningMeans means(record.costs);
  const auto strength = [](const Boundary& one) {
    return std::log(one.before.odds) + std::log(one.after.odds);
  };
  for (std::size_t onset = kShortestLevel; onset + kShortestLevel <= count; ++onset) {
    const std::size_t start = starts.back();
    if (onset < start + kShortestLevel || !means.may_step(start, onset, record.noise)) continue;
    const Boundary first = judge_boundary(record, start, onset);
    if (std::min(first.before.odds, first.after.odds) < odds_needed) continue;
    // The nights that show the step may begin with some that are still at the old level.
    std::size_t likeliest = onset;
    double most = strength(first);
    for (std::size_t later = onset + 1; later + kShortestLevel <= onset + first.after.nights; ++later) {
      const double own = strength(judge_boundary(record, start, later));
      if (own <= most) continue;
      most = own;
      likeliest = later;
    }
    starts.push_back(likeliest);
  }
  starts.push_back(count);
  if (starts.size() > 2) {
    constexpr double kRiskOfHistory = 0.05;
    const double risk = kRiskOfHistory / static_cast<double>(series_.size() * count);
    merge_alike_levels(starts, means, record.noise, students_t_bound(record.freedom, risk));
  }
  return starts;
}

std::vector<LastingStep> StepDetector::lasting_steps(std::size_t index) const {
  const Record& record = records_[index];
  const std::vector<std::size_t> bounds = bounds_of_levels(record);
  const auto level = [&](std::size_t number) {
    return median_of({record.costs.begin() + static_cast<std::ptrdiff_t>(bounds[number]),
                      record.costs.begin() + static_cast<std::ptrdiff_t>(bounds[number + 1])});
  };
  std::vector<LastingStep> steps;
  for (std::size_t number = 1; number + 1 < bounds.size(); ++number) {
    const LastingStep step{bounds[number], level(number - 1), level(number)};
    if (std::abs(step.after - step.before) >= least_step_) steps.push_back(step);
  }
  return steps;
}

bool StepDetector::has_recovered(std::size_t index, double level, double size) const {
  const std::vector<double>& costs = series_[index].costs;
  const double noise = std::max(records_[index].noise, series_[index].error.value_or(0));
  const auto is_back = [&](double cost) {
    return cost - level <= std::min(size / 2, std::max(least_step_, 2.5 * noise));
  };
  // From a small step, one night may be luck.
  return is_back(costs.back()) &&
         (level + size - costs.back() > 4 * noise || (costs.size() > 1 && is_back(costs[costs.size() - 2])));
}

}  // namespace sweepd
