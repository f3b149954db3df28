#include "results/answers/judge/separation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sweepd {

DistanceTable::DistanceTable(Ruler& ruler, const AnswerLaunches& launches) : count_(launches.size()) {
  ruler.prepare(launches, launches);
  for (const Answer* one : launches) {
    for (const Answer* other : launches) distances_.push_back(ruler.distance(one, other));
  }
}

double DistanceTable::separation(std::span<const std::size_t> baseline,
                                 std::span<const std::size_t> config) const {
  // Finite, so that separations can be summed.
  double nearest = kUnequalDistance * kUnequalDistance;
  double widest = 0;
  for (const std::size_t one : baseline) {
    for (const std::size_t other : config) nearest = std::min(nearest, distances_[one * count_ + other]);
    for (const std::size_t other : baseline) widest = std::max(widest, distances_[one * count_ + other]);
  }
  return nearest / allowance_for(widest);
}

double separation_of(Ruler& ruler, const AnswerLaunches& baseline, const AnswerLaunches& config) {
  AnswerLaunches all = baseline;
  append(all, config);
  std::vector<std::size_t> places(all.size());
  std::iota(places.begin(), places.end(), 0);
  return DistanceTable(ruler, all)
      .separation(std::span(places).first(baseline.size()), std::span(places).subspan(baseline.size()));
}

}  // namespace sweepd
