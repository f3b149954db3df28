#include "results/trend/course.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

namespace sweepd {
namespace {

constexpr std::size_t kLevelNights = 15;
constexpr std::size_t kNoiseNights = 60;
/// Until a gain has lasted this long, a return to the level before it is no loss.
constexpr std::size_t kNightsOfLuck = 10;
/// A change of this many times a series' noise is plain, however small it is.
constexpr double kPlain = 50;
constexpr double kLargestLuck = 0.4;

/// What each of some nights in a row must exceed the level by. Real series have spikes of several nights, and
/// wander by a few percent, so there is a least size beside the multiple of the noise.
struct Bar {
  std::size_t nights;
  double times_noise;
  double size;
};
constexpr std::array<Bar, kLongestOnset - 1> kBars{{{2, 15, 0.18},
                                                    {3, 8, 0.1},
                                                    {4, 3.1, 0.03},
                                                    {5, 2.5, 0.025},
                                                    {6, 1.8, 0.025},
                                                    {7, 1.4, 0.02},
                                                    {8, 0.9, 0.02}}};

}  // namespace

Course::Course(const TimeSeries& series, double min_effect, const Spikes& spikes)
    : error_(series.error), least_step_(std::max({std::log1p(min_effect), series.least_step, 1e-4})) {
  nights_.reserve(series.costs.size());
  // An episode may begin or end on a night that does not count.
  std::size_t next = 0;
  for (std::size_t night = 0; night < series.costs.size(); ++night) {
    if (std::isnan(series.costs[night])) continue;
    const std::size_t at = nights_.size();
    nights_.push_back({night, series.costs[night]});
    expect(at);
    const std::size_t moves = moves_.size();
    for (const Episode& episode : series.episodes) {
      if (at == 0 || at == start_) break;
      if (episode.first >= next && episode.first <= night && episode.end.value_or(SIZE_MAX) > night)
        begin_episode(episode);
      if (episode.first < next && episode.end >= next && episode.end <= night) end_episode(episode);
    }
    if (moves_.size() == moves && can_judge(at)) look_for_step(at, spikes);
    next = night + 1;
  }
}

void Course::begin_episode(const Episode& episode) {
  const std::size_t at = nights_.size() - 1;
  const std::size_t night = nights_[at].number;
  const auto is_at_cost = [&](double level) {
    return std::abs(level - episode.cost) < std::abs(level - episode.level);
  };
  const bool is_there = is_at_cost(nights_[at].level);
  // Older commits, measured since, have shown where it really began.
  if (is_there && !moves_.empty() && !moves_.back().step.is_known && !is_at_cost(moves_.back().step.before)) {
    moves_.back().step.is_known = true;
    return;
  }
  const double before = is_there ? episode.level : nights_[at].level;
  moves_.push_back({at, {{night}, night, before, episode.cost, true}, episode.cost});
  begin_level(at, at);
}

void Course::end_episode(const Episode& episode) {
  const std::size_t last = nights_.size() - 1;
  const double middle = (episode.level + episode.cost) / 2;
  // The series may have found its way back by itself.
  if (nights_[last].level <= middle) return;
  std::size_t at = last;
  while (at > start_ + 1 && nights_[at - 1].cost <= middle) --at;
  const bool was_spike = !episode.was_confirmed && nights_[at].number < episode.first + kLongestOnset;
  moves_.push_back({at,
                    {{nights_[at].number}, nights_[last].number, nights_[at].level, episode.level, true},
                    episode.level});
  begin_level(at, last);
  if (was_spike) nights_[at].departure = episode.cost - episode.level;
}

bool Course::can_judge(std::size_t last) const {
  return !nights_.empty() && (last >= kFewestNights || (last > 0 && error_));
}

double Course::median(std::size_t first, std::size_t end) const {
  // On the stack, since it is asked for every night of every series.
  std::array<double, kLevelNights> costs{};
  const std::size_t count = std::min(end - first, kLevelNights);
  for (std::size_t at = 0; at < count; ++at) costs[at] = nights_[end - count + at].cost;
  std::sort(costs.begin(), costs.begin() + static_cast<std::ptrdiff_t>(count));
  return costs[(count - 1) / 2] / 2 + costs[count / 2] / 2;
}

void Course::expect(std::size_t at) {
  Night& night = nights_[at];
  night.departure.reset();
  if (at > start_) {
    night.level = median(start_, at);
    if (!moves_.empty() && at < start_ + kLongestOnset)
      night.level = std::max(night.level, moves_.back().least_level);
    night.departure = std::abs(night.cost - night.level);
  }
}

std::span<const Course::Night> Course::nights_before(std::size_t at) const {
  return std::span(nights_).first(at).last(std::min(at, kNoiseNights));
}

Course::PastNoise Course::noise_before(std::size_t at) const {
  double sum = 0;
  double largest = 0;
  std::size_t count = 0;
  for (const Night& night : nights_before(at)) {
    if (!night.departure) continue;
    sum += *night.departure;
    largest = std::max(largest, *night.departure);
    ++count;
  }
  if (count == 0) return {};
  const auto number = static_cast<double>(count);
  const bool has_accident = count > 1 && is_lone_accident(largest, (sum - largest) / (number - 1), count);
  const double mean = has_accident ? (sum - largest) / (number - 1) : sum / number;
  // From a mean departure to a standard deviation. A few quiet nights may have been lucky.
  return {1.25 * mean * (1 + 3 / number), count};
}

// A step in a series' first nights has hardly any before it, so its own nights count too.
double Course::noise_for(std::size_t first, std::size_t last) const {
  const PastNoise known = noise_before(first);
  if (known.departures >= kFewestNights - 1) return known.deviation;
  double jumps = 0;
  for (std::size_t at = first; at < last; ++at) jumps += std::abs(nights_[at + 1].cost - nights_[at].cost);
  return std::max({known.deviation / 2, 2 * jumps / static_cast<double>(last - first), error()});
}

bool Course::is_flicker(std::size_t first, double size) const {
  // The widest tick of a value with two digits.
  constexpr double kWidestTick = 0.1;
  const auto is_same_move = [&](const Night& night) {
    return night.departure && std::abs(*night.departure - size) < 1e-9;
  };
  return size < kWidestTick && std::ranges::count_if(nights_before(first), is_same_move) > 1;
}

void Course::look_for_step(std::size_t last, const Spikes& spikes) {
  double least = nights_[last].cost;
  double most = least;
  for (const Bar& bar : kBars) {
    if (last < start_ + bar.nights) return;
    const std::size_t first = last + 1 - bar.nights;
    least = std::min(least, nights_[first].cost);
    most = std::max(most, nights_[first].cost);
    const double loss = least - nights_[first].level;
    // Accidents make a night slower, so one slow night is no level to gain on.
    const double gain = first > start_ + 1 ? nights_[first].level - most : 0;
    if (std::max(loss, gain) <= least_step_ || is_flicker(first, std::max(loss, gain))) continue;
    const double noise = noise_for(first, last);
    // Either side may be the spike.
    const double shift = loss > gain ? loss : -gain;
    const bool is_level_known = start_ > 0 && moves_.back().step.is_known;
    if (noise > 0 && (spikes.may_explain(shift, bar.nights) ||
                      (!is_level_known && spikes.may_explain(-shift, first - start_))))
      continue;
    // A series' first night or two may have been lucky, which no number of later ones can show.
    const double times_noise =
        first < kFewestNights ? std::max(bar.times_noise, kBars[1].times_noise) : bar.times_noise;
    if (std::max(loss, gain) > std::max(times_noise * noise, std::min(bar.size, kPlain * noise)))
      return take_step(first, last, noise);
  }
}

void Course::take_step(std::size_t first, std::size_t last, double noise) {
  const double before = nights_[first].level;
  const double after = median(first, last + 1);
  const double size = std::abs(after - before);

  // It began where the nights since are, in all, nearest to the new level.
  std::vector<std::pair<double, std::size_t>> fits;
  double fit = 0;
  for (std::size_t at = last; at > start_ && at + kLongestOnset > last; --at) {
    fit += std::abs(nights_[at].cost - before) - std::abs(nights_[at].cost - after);
    if (at < last) fits.emplace_back(fit, at);
  }
  std::ranges::sort(fits, std::greater());
  const std::size_t onset = fits.front().second;

  const Move* latest = moves_.empty() ? nullptr : &moves_.back();
  if (after > before && latest != nullptr && latest->may_be_luck && onset < start_ + kNightsOfLuck &&
      after - latest->step.before < size / 2) {
    moves_.pop_back();
    const std::size_t lucky = std::exchange(start_, moves_.empty() ? 0 : moves_.back().at);
    for (std::size_t at = lucky; at <= last; ++at) expect(at);
    return;
  }

  LevelStep step{{}, nights_[last].number, before, after};
  for (const auto& [own, at] : fits) {
    const bool is_as_likely = fits.front().first - own < std::min(3 * noise, 1.5 * size);
    if (at == onset || is_as_likely) step.onsets.push_back(nights_[at].number);
  }
  moves_.push_back({.at = onset,
                    .step = step,
                    .may_be_luck = after < before && size < std::min(kPlain * noise, kLargestLuck)});
  begin_level(onset, last);
}

void Course::begin_level(std::size_t at, std::size_t last) {
  start_ = at;
  for (; at <= last; ++at) expect(at);
}

std::optional<LevelStep> Course::new_loss() const {
  if (moves_.empty() || moves_.back().step.is_known) return std::nullopt;
  LevelStep step = moves_.back().step;
  const bool is_still_there = nights_.back().cost > (step.before + step.after) / 2;
  if (step.after < step.before || !is_still_there) return std::nullopt;
  step.after = median(start_, nights_.size());
  return step;
}

std::vector<LevelStep> Course::steps() const {
  std::vector<LevelStep> steps;
  for (std::size_t number = 0; number < moves_.size(); ++number) {
    const std::size_t first = moves_[number].at;
    const std::size_t end = number + 1 < moves_.size() ? moves_[number + 1].at : nights_.size();
    steps.emplace_back(moves_[number].step).after = median(first, std::min(end, first + kLevelNights));
  }
  return steps;
}

bool Course::has_dipped(double limit, double middle) const {
  const std::span<const Night> past = nights_before(nights_.size() - 1);
  for (std::size_t at = 1; at + 1 < past.size(); ++at) {
    if (past[at].cost <= limit && std::min(past[at - 1].cost, past[at + 1].cost) > middle) return true;
  }
  return false;
}

bool Course::has_recovered(double level, double size) const {
  constexpr std::size_t kMostNights = 3;
  // The nights that are back at the old level are no noise.
  std::size_t first = nights_.size() - 1;
  while (first > 0 && first + kMostNights > nights_.size() && nights_[first - 1].cost < level + size / 2)
    --first;
  const double noise = std::max(noise_before(first).deviation, error());
  const double limit = level + std::min(size / 2, std::max(least_step_, 2.5 * noise));
  const bool has_lucky_nights = noise > 0 && has_dipped(limit, level + size / 2);
  for (std::size_t count = 1; count <= std::min(kMostNights, nights_.size()); ++count) {
    if (nights_[nights_.size() - count].cost > limit) return false;
    // From a small step, a night or two may be luck.
    if (!has_lucky_nights && size * std::sqrt(static_cast<double>(count)) > 6 * noise) return true;
  }
  return true;
}

}  // namespace sweepd
