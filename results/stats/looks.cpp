#include "results/stats/looks.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "results/stats/rank_interval.hpp"

namespace sweepd {
namespace {

/// Of what the first look leaves. The rest is for the last look, which decides the close cases.
constexpr double kShareOfEarlyRanks = 0.4;
constexpr double kShareOfSummaries = 0.1;

}  // namespace

Looks::Looks(const Design& design) : design_(design) {
  design_.comparisons = std::max<std::size_t>(design.comparisons, 1);
  if (design.most <= design.least) return;
  for (int rounds = std::max(design.least, fewest_rounds(design.has_only_pairs)); rounds < design.most;
       rounds += (rounds + 4) / 5)
    early_.push_back(rounds);
  // A look that comes too early for ranks would only waste its share.
  const double each = later_risk() / static_cast<double>(design_.comparisons);
  while (first_ranked_ < early_.size() &&
         !can_rank(early_[first_ranked_],
                   each * kShareOfEarlyRanks / static_cast<double>(early_.size() - first_ranked_)))
    ++first_ranked_;
  // With no round to spare, ranks need every launch of one side above all of the other's.
  if (!early_.empty() && !can_rank(design.most - 1, each)) closing_ = {design.most, later_risk()};
}

// One split of 4 + 4 launches in 35, or one way in 32 to turn 6 pairs; and a hair more, for rounding.
double Looks::first_risk() const { return (design_.has_only_pairs ? 1.0 / 32 : 1.0 / 35) * (1 + 1e-13); }

double Looks::later_risk() const {
  return (kErrorRate - first_risk()) * (design_.summaries > 0 ? 1 - kShareOfSummaries : 1);
}

bool Looks::can_rank(int rounds, double risk) const {
  return design_.has_only_pairs ? std::ldexp(2, -rounds) <= risk : rounds >= fewest_launches(risk);
}

std::optional<Looks::Relabelling> Looks::first() const {
  if (design_.comparisons == 1) return std::nullopt;
  return Relabelling{early_.empty() ? INT_MAX : early_.front(), first_risk()};
}

double Looks::rank_risk(int rounds) const {
  const bool is_first = early_.empty() || rounds == early_.front();
  const double in_place_of_first = is_first && !first() ? first_risk() : 0;
  const double each = closing_ ? 0 : later_risk() / static_cast<double>(design_.comparisons);
  const std::size_t ranked = early_.size() - first_ranked_;
  const auto look = std::find(early_.begin(), early_.end(), rounds);
  // A run stops between two looks only for reasons that have nothing to do with its values.
  if (look == early_.end()) return in_place_of_first + each * (ranked == 0 ? 1 : 1 - kShareOfEarlyRanks);
  const bool is_ranked = static_cast<std::size_t>(look - early_.begin()) >= first_ranked_;
  return in_place_of_first + (is_ranked ? each * kShareOfEarlyRanks / static_cast<double>(ranked) : 0);
}

double Looks::last_risk() const {
  return closing_ ? closing_->risk / static_cast<double>(design_.comparisons) : rank_risk(design_.most);
}

double Looks::summary_risk() const {
  return (kErrorRate - first_risk() - later_risk()) /
         static_cast<double>(std::max<std::size_t>(design_.summaries, 1) * (early_.size() + 1));
}

double Looks::even_risk() const {
  return kErrorRate / static_cast<double>(design_.comparisons * (early_.size() + 1));
}

std::optional<int> Looks::next_after(int rounds) const {
  const auto next = std::upper_bound(early_.begin(), early_.end(), rounds);
  if (rounds >= design_.most) return std::nullopt;
  return next == early_.end() ? design_.most : *next;
}

}  // namespace sweepd
