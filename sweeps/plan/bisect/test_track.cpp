#include "sweeps/plan/bisect/test_track.hpp"

#include <algorithm>
#include <cmath>

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(Probe, point, partner);

std::optional<double> value_in(const Observation& observation, std::size_t test, Aspect aspect) {
  if (observation.outcome == ProbeOutcome::kUnbuildable || observation.outcome == ProbeOutcome::kSpoilt)
    return std::nullopt;
  const auto found = observation.costs.find(test);
  if (aspect == Aspect::kFailure) return found == observation.costs.end() ? 1 : 0;
  return found == observation.costs.end() ? std::nullopt : std::optional(found->second);
}

namespace {

bool fails_at_random(const Evidence& evidence, std::size_t test) {
  std::map<std::string, double> first;
  return std::any_of(evidence.observations.begin(), evidence.observations.end(), [&](const Observation& one) {
    const auto value = value_in(one, test, Aspect::kFailure);
    return value && first.try_emplace(one.probe.point, *value).first->second != *value;
  });
}

}  // namespace

double least_spread(double threshold) { return std::clamp(threshold / 20, 1e-5, 0.02); }

TestTrack::TestTrack(const Evidence& evidence, const std::map<std::string, std::size_t>& positions,
                     std::size_t test, Aspect aspect, double threshold) {
  constexpr int kStrikes = 9;
  std::map<std::size_t, int> strikes;
  for (const Observation& observation : evidence.observations) {
    const auto position = positions.find(observation.probe.point);
    if (position == positions.end() || observation.outcome == ProbeOutcome::kSpoilt) continue;
    const auto value = value_in(observation, test, aspect);
    // A crash may be bad luck, and is tried again. A hang costs too much for that.
    if (value) {
      values[position->second].push_back(*value);
    } else {
      strikes[position->second] += observation.outcome == ProbeOutcome::kRan ? 1 : kStrikes;
    }
  }
  const bool is_flaky = fails_at_random(evidence, test);
  for (const auto& [position, count] : strikes) {
    if (count >= (is_flaky ? kStrikes : kStrikes / 3) && !values.contains(position)) skipped.insert(position);
  }
  std::vector<const Values*> replicates;
  replicates.reserve(values.size());
  for (const auto& [position, launches] : values) replicates.push_back(&launches);
  noise = NoiseModel(aspect == Aspect::kCost ? replicates : std::vector<const Values*>(),
                     least_spread(threshold));
  if (aspect == Aspect::kFailure && is_flaky) noise = NoiseModel::of_chances();
}

// By dynamic programming. A further plateau must explain more than a single outlier would.
std::vector<Plateau> TestTrack::plateaus() const {
  const double price = std::max(4.0, 3 + std::log(0.2 / noise.spread()));
  std::vector<std::pair<std::size_t, const Values*>> points;
  points.reserve(values.size());
  for (const auto& [position, launches] : values) points.emplace_back(position, &launches);
  struct Best {
    double score = 0;
    std::size_t start = 0;
    Plateau last;
  };
  std::vector<Best> best(points.size() + 1);
  for (std::size_t end = 1; end <= points.size(); ++end) {
    Values pooled;
    for (std::size_t start = end; start-- > 0;) {
      append(pooled, *points[start].second);
      const double level = noise.level_of(pooled);
      const double score = best[start].score + noise.log_likelihood(pooled, level) - price;
      if (start + 1 == end || score > best[end].score)
        best[end] = {score, start, {points[start].first, points[end - 1].first, level, pooled.size()}};
    }
  }
  std::vector<Plateau> found;
  for (std::size_t end = points.size(); end > 0; end = best[end].start) found.push_back(best[end].last);
  std::reverse(found.begin(), found.end());
  return found;
}

}  // namespace sweepd
