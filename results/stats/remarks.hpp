#pragma once

#include "results/stats/comparison.hpp"

namespace sweepd {

constexpr int kMostPracticalRounds = 100;

/// `rounds_needed`, where anyone could run that many.
std::optional<int> advised_rounds(const Comparison& row);

/// Whether a verdict's launches all shared what a compiler chose once, and cached.
bool rests_on_one_tuning(const Comparison& row, const Series& series, const Matchup& matchup);

/// "within 3%", for a row that only noise keeps from a verdict. Empty if that is not known.
std::string bound_on_change(const Comparison& row);

/// What else a reader of the row must know. Rows that are alike get the same words, so that a table can say
/// them once.
Strings remarks_on(const Comparison& row, const Series& series, const Matchup& matchup);

}  // namespace sweepd
