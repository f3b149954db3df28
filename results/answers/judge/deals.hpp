// If two configs are identical, any way to deal their launches into two sides is as likely as the true one.
// All answers of a run are dealt alike, so that the error rate holds for them together.
#pragma once

#include "results/answers/answer.hpp"

namespace sweepd {

constexpr double kAnswerErrorRate = 0.05;
/// With fewer, the true deal and its mirror are more than that share of all deals.
constexpr std::size_t kFewestLaunchesOfAnswer = 4;
/// Further launches must agree with a verdict, but are not dealt.
constexpr std::size_t kMostLaunchesDealt = 6;

/// Each has a bit for each of twice that many launches, the baseline's first, which is set for those that go
/// to the config. The true deal is first.
std::vector<unsigned> all_deals(std::size_t launches);

/// The two sides that a deal makes of the first launches of each.
std::pair<AnswerLaunches, AnswerLaunches> dealt_sides(const AnswerLaunches& baseline,
                                                      const AnswerLaunches& config, std::size_t launches,
                                                      unsigned deal);

/// The share of the deals that score at least that.
double chance_among(const std::vector<double>& scores_of_deals, double score);

}  // namespace sweepd
