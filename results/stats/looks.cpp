#include "results/stats/looks.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "results/stats/rank_interval.hpp"

namespace sweepd {
namespace {

/// Of the last look's risk over each earlier one's. The last decides the close cases.
constexpr double kWeightOfLastLook = 9;
/// Of what the first look leaves: for the summaries, and as much again for the tails.
constexpr double kShareOfExtras = 0.1;

double each_of(std::size_t count, double risk) { return count == 0 ? 0 : risk / static_cast<double>(count); }

}  // namespace

Looks::Looks(const Design& design) : design_(design) {
  design_.comparisons = std::max<std::size_t>(design.comparisons, 1);
  for (int rounds = std::max(design.least, fewest_rounds(design.has_only_pairs)); rounds < design.most;
       rounds += (rounds + 4) / 5)
    early_.push_back(rounds);

  const double for_extras = kShareOfExtras * (kErrorRate - first_risk());
  double later_risk = kErrorRate - first_risk();
  if (design.summaries > 0) later_risk -= for_extras;
  if (design.tails > 0) later_risk -= for_extras;
  const double each = each_of(design_.comparisons, later_risk);
  // With no round to spare, ranks need every launch of one side above all of the other's.
  if (!early_.empty() && !can_rank(design.most - 1, each)) closing_ = {design.most, later_risk};

  ranks_ = boundary_of_alarms(closing_ ? 0 : each);
  summaries_ = boundary_of_alarms(each_of(design.summaries, for_extras));
  tails_ = boundary_of_alarms(each_of(design.tails, for_extras));
  ruling_out_ = boundary_of_passes();
}

// One split of 4 + 4 launches in 35, or one way in 32 to turn 6 pairs; and a hair more, for rounding.
double Looks::first_risk() const { return (design_.has_only_pairs ? 1.0 / 32 : 1.0 / 35) * (1 + 1e-13); }

bool Looks::can_rank(int rounds, double risk) const {
  return design_.has_only_pairs ? std::ldexp(2, -rounds) <= risk : rounds >= fewest_launches(risk);
}

// A run stops between two looks only for reasons that have nothing to do with its values, so that is its
// last.
int Looks::look_for(int rounds) const {
  return std::ranges::binary_search(early_, rounds) ? rounds : design_.most;
}

Boundary Looks::boundary_of_alarms(double risk) const {
  std::vector<Boundary::Look> looks;
  for (const int rounds : early_) {
    // A look that comes too early for ranks would only waste its share.
    if (risk > 0 && can_rank(rounds, risk / (kWeightOfLastLook + 2))) looks.push_back({rounds});
  }
  looks.push_back({design_.most, kWeightOfLastLook});
  return {looks, risk};
}

// Only one end of the interval can let a loss pass, so its two-sided risk is twice the error rate.
Boundary Looks::boundary_of_passes() const {
  std::vector<Boundary::Look> looks;
  looks.reserve(early_.size() + 1);
  for (const int rounds : early_) looks.push_back({rounds});
  looks.push_back({design_.most});
  // So a quiet benchmark passes in the fewest rounds.
  looks.front().floor = first_risk();
  return {looks, 2 * kErrorRate};
}

std::optional<Looks::Relabelling> Looks::first() const {
  if (design_.comparisons + design_.tails == 1) return std::nullopt;
  return Relabelling{early_.empty() ? INT_MAX : early_.front(), first_risk()};
}

double Looks::rank_risk(int rounds) const {
  const bool is_first = early_.empty() || rounds == early_.front();
  const double in_place_of_first = is_first && !first() ? first_risk() : 0;
  return in_place_of_first + ranks_.risk_at(look_for(rounds));
}

double Looks::last_risk() const {
  return closing_ ? each_of(design_.comparisons, closing_->risk) : rank_risk(design_.most);
}

double Looks::even_risk(std::size_t tests) const { return each_of(tests * (early_.size() + 1), kErrorRate); }

std::optional<int> Looks::next_after(int rounds) const {
  const auto next = std::upper_bound(early_.begin(), early_.end(), rounds);
  if (rounds >= design_.most) return std::nullopt;
  return next == early_.end() ? design_.most : *next;
}

}  // namespace sweepd
