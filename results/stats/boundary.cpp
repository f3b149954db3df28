#include "results/stats/boundary.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "results/stats/distributions.hpp"

namespace sweepd {
namespace {

/// That a normal statistic is above `bound` at one look, and was below `earlier_bound` at the look before,
/// which had `share` of its launches. By Simpson's rule.
double chance_of_new_crossing(double earlier_bound, double bound, double share) {
  constexpr int kSteps = 48;
  const double correlation = std::sqrt(share);
  const double spread = std::sqrt(1 - share);
  // Further out, the earlier statistic is all but sure to have crossed too, or this one is all but
  // impossible.
  const double end = std::clamp((earlier_bound + 5 * spread) / correlation, bound, bound + 4);
  const double step = (end - bound) / kSteps;
  double sum = 0;
  for (int at = 0; at <= kSteps; ++at) {
    const double z = bound + at * step;
    const double was_below = std::erfc((correlation * z - earlier_bound) / spread / std::numbers::sqrt2) / 2;
    const int inner_weight = at % 2 == 1 ? 4 : 2;
    sum += (at == 0 || at == kSteps ? 1 : inner_weight) * std::exp(-z * z / 2) * was_below;
  }
  return sum * step / 3 / std::sqrt(2 * std::numbers::pi);
}

}  // namespace

Boundary::Boundary(std::vector<Look> looks, double total) : looks_(std::move(looks)) {
  if (looks_.size() == 1) level_ = total / looks_.front().weight;
  if (looks_.size() < 2 || total <= 0) return;
  double weights = 0;
  double floors = 0;
  for (const Look& look : looks_) {
    weights += look.weight;
    floors += look.floor;
  }
  // An even split is safe. The chance grows by less than the risks that are added, so no step overshoots.
  level_ = (total - floors) / weights;
  for (int step = 0; step < 10; ++step) level_ += (total - chance_of_crossing()) / weights;
}

double Boundary::risk_of(const Look& look) const { return std::max(look.floor, level_ * look.weight); }

// Hunter's bound: each look adds only the sweeps that cross there and did not at the look before.
double Boundary::chance_of_crossing() const {
  double chance = risk_of(looks_.front());
  double earlier_bound = normal_bound(chance);
  for (std::size_t at = 1; at < looks_.size(); ++at) {
    const double bound = normal_bound(risk_of(looks_[at]));
    const double share = static_cast<double>(looks_[at - 1].rounds) / looks_[at].rounds;
    chance += 2 * chance_of_new_crossing(earlier_bound, bound, share);
    earlier_bound = bound;
  }
  return chance;
}

double Boundary::risk_at(int rounds) const {
  const auto found = std::ranges::find(looks_, rounds, &Look::rounds);
  return found == looks_.end() ? 0 : risk_of(*found);
}

}  // namespace sweepd
