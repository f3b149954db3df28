#include "sweeps/plan/bisect/step_posterior.hpp"

#include <algorithm>
#include <cmath>

namespace sweepd {

StepPosterior::StepPosterior(const TestTrack& track, const Plateau& left, const Plateau& right)
    : track_(track), contrast_((right.level - left.level) / track.noise.spread()) {
  double log_odds = 0;
  double most = -HUGE_VAL;
  for (auto point = track.values.find(left.first); point->first != right.last; ++point) {
    const std::size_t next = std::next(point)->first;
    log_odds += track.noise.log_likelihood(point->second, left.level) -
                track.noise.log_likelihood(point->second, right.level);
    gaps_.push_back({point->first, next, log_odds + std::log(static_cast<double>(next - point->first))});
    most = std::max(most, gaps_.back().chance);
  }
  double total = 0;
  for (Bracket& gap : gaps_) total += gap.chance = std::exp(gap.chance - most);
  for (Bracket& gap : gaps_) gap.chance /= total;
}

Bracket StepPosterior::likeliest() const {
  return *std::max_element(gaps_.begin(), gaps_.end(),
                           [](const Bracket& a, const Bracket& b) { return a.chance < b.chance; });
}

Bracket StepPosterior::honest_range() const {
  auto first = gaps_.begin();
  auto last = gaps_.end() - 1;
  double left_out = 0;
  while (first != last && left_out + std::min(first->chance, last->chance) <= 0.01)
    left_out += first->chance < last->chance ? (first++)->chance : (last--)->chance;
  return {first->before, last->after, 1 - left_out};
}

// Commits that do not build come in stretches.
double StepPosterior::chance_to_build(std::size_t position, const Bracket& gap) const {
  constexpr std::ptrdiff_t kEnoughFailures = 8;
  const auto first = track_.skipped.upper_bound(gap.before);
  const auto end = track_.skipped.lower_bound(gap.after);
  if (first == end) return 1;
  if (track_.skipped.contains(position)) return 0;
  const std::size_t lowest = *first;
  const std::size_t highest = *std::prev(end);
  if (position > lowest && position < highest) return std::distance(first, end) >= kEnoughFailures ? 0 : 0.05;
  const auto distance = static_cast<double>(position < lowest ? lowest - position : position - highest);
  return distance / static_cast<double>(position < lowest ? lowest - gap.before : gap.after - highest);
}

bool StepPosterior::can_narrow(const Bracket& bracket) const {
  for (std::size_t position = bracket.before + 1; position < bracket.after; ++position) {
    if (chance_to_build(position, bracket) > 0) return true;
  }
  return false;
}

// A launch can tell no more than which side its point is on, and no more than the noise lets through.
double StepPosterior::information(double chance_before) const {
  const double p = std::clamp(chance_before, 1e-12, 1 - 1e-12);
  return std::min(-p * std::log(p) - (1 - p) * std::log(1 - p),
                  std::log1p(p * (1 - p) * contrast_ * contrast_) / 2);
}

std::size_t StepPosterior::best_probe(double build_cost) const {
  std::pair<double, std::size_t> best{-1, gaps_.front().before};
  double passed = 0;
  for (const Bracket& gap : gaps_) {
    best = std::max(best, {information(passed), gap.before});
    // The likeliest of its points to split the chance evenly, and to build.
    std::pair<double, std::size_t> inside{0, 0};
    const auto chance_before = [&](std::size_t position) {
      return passed + gap.chance * static_cast<double>(position - gap.before) /
                          static_cast<double>(gap.after - gap.before);
    };
    for (std::size_t position = gap.before + 1; position < gap.after; ++position)
      inside = std::max(
          inside, {chance_before(position) * (1 - chance_before(position)) * chance_to_build(position, gap),
                   position});
    if (inside.first > 0)
      best = std::max(best, {information(chance_before(inside.second)) / (1 + build_cost), inside.second});
    passed += gap.chance;
  }
  return best.second;
}

}  // namespace sweepd
