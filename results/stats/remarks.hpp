#pragma once

#include "results/stats/comparison.hpp"

namespace sweepd {

constexpr int kMostPracticalRounds = 100;

/// `rounds_needed`, where anyone could run that many.
std::optional<int> advised_rounds(const Comparison& row);

/// Whether a verdict's launches all shared what a compiler chose once, and cached.
bool rests_on_one_tuning(const Comparison& row, const Series& series, const Matchup& matchup);

/// What a reader of the row must know, in words. Empty if there is nothing.
std::string remark_on(const Comparison& row, const Series& series, const Matchup& matchup);

}  // namespace sweepd
