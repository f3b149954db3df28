#include "results/scores/geometric_mean.hpp"
#include "results/stats/distributions.hpp"
#include "results/stats/median.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

ConfigSamples sampled(std::size_t series, int rounds, const std::function<double(std::size_t, int)>& value) {
  ConfigSamples samples{
      .launches = std::vector<std::vector<Launch>>(series), .concluded = {{0, rounds}}, .rounds = rounds};
  for (int round = 1; round <= rounds; ++round) {
    for (std::size_t at = 0; at < series; ++at) samples.launches[at].push_back({1, round, value(at, round)});
  }
  return samples;
}

std::vector<Comparison> compared(const ConfigSamples& before, const ConfigSamples& after) {
  return compare_configs(std::vector<Series>(before.launches.size()), {{"b", &before, &after}},
                         {.is_paired = true})
      .rows;
}

}  // namespace

TEST(Distributions, AgreeWithThePublishedTables) {
  EXPECT_EQ(rank_sum_rank(10, 10, 0.05), 24);  // U is at most 23.
  EXPECT_EQ(rank_sum_rank(20, 15, 0.01), 74);
  EXPECT_EQ(rank_sum_rank(3, 3, 0.05), 0);
  EXPECT_NEAR(rank_sum_rank(50, 50, 0.001), rank_sum_rank(51, 50, 0.001), 20);
  EXPECT_EQ(sign_test_rank(20, 0.05), 6);
  EXPECT_EQ(sign_test_rank(5, 0.05), 0);
  for (const double risk : {0.05, 0.004, 1e-7}) {
    const auto fewest = static_cast<std::size_t>(fewest_launches(risk));
    EXPECT_TRUE(rank_sum_rank(fewest, fewest, risk) > 0 && rank_sum_rank(fewest - 1, fewest - 1, risk) == 0);
  }
}

TEST(Shift, IsTheMedianOfAllDifferences) {
  Noise noise(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> before(1 + noise.below(9));
    std::vector<double> after(1 + noise.below(9));
    std::vector<double> differences;
    for (double& value : before) value = std::round(noise.normal() * 3);
    for (double& value : after) {
      value = std::round(noise.normal() * 3) / 2;
      for (const double other : before) differences.push_back(value - other);
    }
    ASSERT_EQ(ShiftEstimator().estimate(before, after, {}, 0.05).estimate, median_of(differences));
  }
}

// The noise is well above the smallest change that counts, so only the correction for 500 tests keeps it
// quiet.
TEST(Comparison, FiveHundredCleanMetricsStayQuietAndARealLossIsFound) {
  int alarms = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Noise noise(static_cast<std::uint64_t>(seed));
    const auto before = sampled(500, 12, [&](std::size_t, int) { return noise.factor(0.1); });
    const auto rows = compared(before, sampled(500, 12, [&](std::size_t at, int) {
                                 return noise.factor(0.1) * (at == 77 ? 3 : 1);
                               }));
    ASSERT_TRUE(rows[0].series == 77 && rows[0].verdict == Verdict::kRegressed);
    alarms += rows[1].verdict == Verdict::kRegressed || rows.back().verdict == Verdict::kImproved ? 1 : 0;
  }
  EXPECT_LE(alarms, 2);
}

TEST(Comparison, NoiseBetweenLaunchesRaisesAlarmsAtNoMoreThanTheStatedRate) {
  int alarms = 0;
  for (int seed = 0; seed < 2000; ++seed) {
    Noise noise(static_cast<std::uint64_t>(seed));
    const auto launch = [&](std::size_t, int) { return noise.factor(0.03); };
    const auto before = sampled(1, 10, launch);
    const Verdict verdict = compared(before, sampled(1, 10, launch))[0].verdict;
    alarms += verdict == Verdict::kRegressed || verdict == Verdict::kImproved ? 1 : 0;
  }
  EXPECT_LE(alarms, 100);
}

TEST(Comparison, PairsSeeThroughRoundsThatDifferWidely) {
  const auto before = sampled(1, 10, [](std::size_t, int round) { return round; });
  const Comparison row =
      compared(before, sampled(1, 10, [](std::size_t, int round) { return round * 1.05; }))[0];
  EXPECT_EQ(row.verdict, Verdict::kRegressed);
  EXPECT_NEAR(row.log_ratio->estimate, std::log(1.05), 1e-12);
}

TEST(Comparison, AChangeNeedsSignificanceAndSizeAndNoChangeNeedsEvidence) {
  Noise noise(5);
  const auto verdict = [&](double factor, double spread, int rounds) {
    const auto before = sampled(1, rounds, [&](std::size_t, int) { return noise.factor(spread); });
    return compared(before,
                    sampled(1, rounds, [&](std::size_t, int) { return factor * noise.factor(spread); }))[0];
  };
  EXPECT_EQ(verdict(1.005, 0.0001, 10).verdict, Verdict::kUnchanged);
  EXPECT_EQ(verdict(1, 0.05, 10).verdict, Verdict::kInconclusive);
  EXPECT_GT(verdict(1, 0.05, 10).rounds_needed, 30);
  EXPECT_EQ(verdict(2, 0, 3).rounds_needed, 4);
  EXPECT_EQ(verdict(2, 0, 4).verdict, Verdict::kRegressed);
}

TEST(Comparison, FailuresAreComparedLikeValues) {
  const auto giving = [](std::size_t launches) {
    ConfigSamples samples = sampled(1, 20, [](std::size_t, int) { return 1; });
    samples.launches[0].resize(launches);
    return samples;
  };
  EXPECT_EQ(compared(giving(19), giving(3))[0].verdict, Verdict::kMissing);
  EXPECT_EQ(compared(giving(20), giving(10))[0].verdict, Verdict::kMissing);
  EXPECT_EQ(compared(giving(12), giving(6))[0].verdict, Verdict::kInconclusive);
  EXPECT_EQ(compared(giving(16), giving(15))[0].verdict, Verdict::kUnchanged);
}

}  // namespace sweepd
