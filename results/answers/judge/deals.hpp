// If two configs are identical, any way to deal their launches into two sides is as likely as the true one.
// All answers of a run are dealt alike, so that the error rate holds for them together.
#pragma once

#include <cstddef>
#include <vector>

namespace sweepd {

constexpr double kAnswerErrorRate = 0.05;
/// With fewer, the true deal and its mirror are more than that share of all deals.
constexpr std::size_t kFewestLaunchesOfAnswer = 4;
/// Further launches must agree with a verdict, but are not dealt.
constexpr std::size_t kMostLaunchesDealt = 6;

/// The places of the launches that go to each side, among the baseline's first launches and then the
/// config's.
struct Deal {
  std::vector<std::size_t> baseline;
  std::vector<std::size_t> config;
};

/// For that many launches a side. The true deal is first.
std::vector<Deal> all_deals(std::size_t launches);

/// The share of the deals that score at least that.
double chance_among(const std::vector<double>& scores_of_deals, double score);

}  // namespace sweepd
