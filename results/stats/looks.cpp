#include "results/stats/looks.hpp"

#include <algorithm>

#include "results/stats/rank_interval.hpp"

namespace sweepd {
namespace {

/// The rest is for the last look, which decides the close cases.
constexpr double kShareOfEarlyLooks = 0.6;

}  // namespace

Looks::Looks(int least, int most, std::size_t comparisons)
    : most_(most), risk_(kErrorRate / static_cast<double>(std::max<std::size_t>(comparisons, 1))) {
  // A look that comes too early to settle anything would only waste its share.
  for (int first = least; first < most; ++first) {
    for (int rounds = first; rounds < most; rounds += (rounds + 4) / 5) early_.push_back(rounds);
    if (first >= fewest_launches(early_risk())) break;
    early_.clear();
  }
}

double Looks::early_risk() const { return risk_ * kShareOfEarlyLooks / static_cast<double>(early_.size()); }

double Looks::risk_after(int rounds) const {
  if (early_.empty()) return risk_;
  // A run stops between two looks only for reasons that have nothing to do with its values.
  return rounds < early_.front() || std::binary_search(early_.begin(), early_.end(), rounds)
             ? early_risk()
             : risk_ * (1 - kShareOfEarlyLooks);
}

std::optional<int> Looks::next_after(int rounds) const {
  const auto next = std::upper_bound(early_.begin(), early_.end(), rounds);
  return rounds >= most_ ? std::nullopt : std::optional(next == early_.end() ? most_ : *next);
}

}  // namespace sweepd
