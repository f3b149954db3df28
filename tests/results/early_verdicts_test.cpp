
#include "tests/support/simulated_sweep.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

using Shape = SimulatedSweep::Shape;

/// `value` gets the noise, the config and the benchmark.
SimulatedSweep swept(const Shape& shape, const std::function<double(Noise&, std::size_t, std::size_t)>& value,
                     std::uint64_t seed = 1) {
  Noise noise(seed);
  return {shape, seed, [&](std::size_t config, int /*round*/) {
            std::vector<double> values;
            values.reserve(shape.benchmarks);
            for (std::size_t at = 0; at < shape.benchmarks; ++at) values.push_back(value(noise, config, at));
            return values;
          }};
}

double one_slower(Noise& noise, std::size_t config, std::size_t at) {
  return noise.factor(0.001) * (config == 1 && at == 0 ? 1.05 : 1);
}

const Comparison& row_of(const SimulatedSweep& sweep, std::size_t series) {
  return *std::find_if(sweep.rows.begin(), sweep.rows.end(),
                       [&](const Comparison& row) { return row.series == series; });
}

}  // namespace

// The guarantee itself: whatever eight launches gave, at most one of their 35 splits raises an alarm.
TEST(EarlyVerdicts, AtMostOneSplitOfAnyEightLaunchesRaisesAnAlarm) {
  int splits_with_alarm = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Noise noise(seed);
    std::vector<std::vector<double>> launches(8, std::vector<double>(20));
    for (std::vector<double>& launch : launches) {
      for (double& value : launch)
        value = noise.factor(0.0005 * static_cast<double>(seed % 3)) * (noise.chance(0.5) ? 1.3 : 1);
    }
    int alarms = 0;
    std::vector<std::size_t> sides{0, 0, 0, 0, 1, 1, 1, 1};
    do {
      std::array<std::ptrdiff_t, 2> next{};
      const SimulatedSweep sweep({4, 0, 20}, seed, [&](std::size_t config, int /*round*/) {
        next.at(config) = std::find(sides.begin() + next.at(config), sides.end(), config) - sides.begin() + 1;
        return launches[static_cast<std::size_t>(next.at(config) - 1)];
      });
      alarms += sweep.has_alarm() ? 1 : 0;
    } while (std::next_permutation(sides.begin() + 1, sides.end()));
    EXPECT_LE(alarms, 1) << seed;
    splits_with_alarm += alarms;
  }
  EXPECT_GT(splits_with_alarm, 0);
}

TEST(EarlyVerdicts, APlainLossTakesFourRoundsWhateverTheSweepsShape) {
  for (const Shape& shape : {Shape{},
                             {.benchmarks = 2000},
                             {.benchmarks = 1},
                             {.benchmarks = 3, .configs = 3},
                             {.configs = 5},
                             {.jobs = 10}}) {
    const SimulatedSweep sweep = swept(shape, one_slower);
    EXPECT_EQ(sweep.rounds, 4);
    EXPECT_TRUE(sweep.rows[0].series == 0 && sweep.rows[0].matchup == 0 &&
                sweep.rows[0].verdict == Verdict::kRegressed);
    EXPECT_TRUE(std::all_of(sweep.rows.begin() + 1, sweep.rows.end(),
                            [](const Comparison& row) { return row.verdict == Verdict::kUnchanged; }));
  }
}

TEST(EarlyVerdicts, ChangesInSeveralConfigsDoNotHideEachOther) {
  for (const std::size_t configs : {3, 4}) {
    const SimulatedSweep sweep =
        swept({.most = 0, .benchmarks = 12, .configs = configs},
              [&](Noise& noise, std::size_t config, std::size_t at) {
                return noise.factor(0.002) * (at % configs == config ? 1.1 + static_cast<double>(at) : 1);
              });
    for (const Comparison& row : sweep.rows)
      EXPECT_EQ(SimulatedSweep::is_alarm(row),
                row.series % configs == 0 || row.series % configs == row.matchup + 1);
  }
}

TEST(EarlyVerdicts, PairsOnDifferentNodesTakeSixRounds) {
  Noise noise(1);
  const SimulatedSweep sweep({.benchmarks = 50, .spans_nodes = true}, 1, [&](std::size_t config, int round) {
    std::vector<double> values(50);
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = round * one_slower(noise, config, at);
    return values;
  });
  EXPECT_EQ(sweep.rounds, 6);
  EXPECT_TRUE(sweep.rows[0].verdict == Verdict::kRegressed && sweep.rows[1].verdict == Verdict::kUnchanged);
}

TEST(EarlyVerdicts, ALossThatTheFirstLookMissedIsFoundEvenIfRanksNeverCould) {
  std::map<int, int> found;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    for (const int most : {0, 8}) {
      const SimulatedSweep sweep = swept(
          {.most = most},
          [](Noise& noise, std::size_t config, std::size_t at) {
            return noise.factor(0.015) * (config == 1 && at == 0 ? 1.05 : 1);
          },
          seed);
      found[most] += row_of(sweep, 0).verdict == Verdict::kRegressed ? 1 : 0;
    }
  }
  EXPECT_LE(found[0], 4);
  EXPECT_GE(found[8], 8);
}

TEST(EarlyVerdicts, IntervalsAgreeWithVerdicts) {
  std::set<Verdict> seen;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const SimulatedSweep sweep = swept(
        {.least = 4 + static_cast<int>(seed % 5), .most = seed % 2 == 0 ? 0 : 12, .benchmarks = 30},
        [](Noise& noise, std::size_t config, std::size_t at) {
          return noise.factor(0.001 * static_cast<double>(1 + at % 7), 0.02) *
                 (config == 1 ? 0.955 + 0.003 * static_cast<double>(at) : 1);
        },
        seed);
    for (const Comparison& row : sweep.rows) {
      const auto [low, high] = row.log_ratio->interval.value();
      const double least = std::log1p(0.01);
      const double estimate = row.log_ratio->estimate;
      ASSERT_TRUE(low <= estimate && estimate <= high);
      ASSERT_EQ(row.verdict == Verdict::kRegressed, low > 0 && estimate >= least);
      ASSERT_EQ(row.verdict == Verdict::kImproved, high < 0 && estimate <= -least);
      // A row within the bounds may still have far launches on one side, and then says so.
      ASSERT_EQ(row.verdict == Verdict::kUnchanged, low >= -least && high <= least && row.note.empty());
      seen.insert(row.verdict);
    }
  }
  EXPECT_EQ(seen.size(), 4);
}

TEST(Rounds, AJobThatHasSettledStopsWhileAnotherGoesOn) {
  const SimulatedSweep sweep =
      swept({.benchmarks = 40, .jobs = 2}, [](Noise& noise, std::size_t /*config*/, std::size_t at) {
        return noise.factor(at % 2 == 0 ? 0.0005 : 0.04);
      });
  EXPECT_EQ(row_of(sweep, 0).launches, 4);
  EXPECT_GT(row_of(sweep, 1).launches, 6);
  EXPECT_EQ(sweep.launches, 2 * (4 + row_of(sweep, 1).launches));
  EXPECT_EQ(sweep.summaries.at(0).launches, 4);
}

TEST(Rounds, AHopelessBenchmarkStopsOnceTheRestCanDecideNothingAndSaysWhatIsKnown) {
  int rounds = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const SimulatedSweep sweep = swept(
        {.most = 30, .benchmarks = 10},
        [](Noise& noise, std::size_t /*config*/, std::size_t at) {
          return noise.factor(at == 0 ? 0.8 : 0.0005);
        },
        seed);
    rounds += sweep.rounds;
    if (sweep.has_alarm() || sweep.gate == GateState::kPassed) continue;
    EXPECT_EQ(row_of(sweep, 0).obstacle, Obstacle::kNoise);
    EXPECT_GT(row_of(sweep, 0).within, 0.1);
    EXPECT_EQ(row_of(sweep, 0).noise, NoiseSource::kOwn);
  }
  EXPECT_LT(rounds, 20 * 25);
}

TEST(Rounds, NoiseThatALaunchsBenchmarksShareIsTheHosts) {
  double luck = 1;
  const SimulatedSweep sweep = swept({.least = 6, .most = 0, .benchmarks = 2},
                                     [&](Noise& noise, std::size_t /*config*/, std::size_t at) {
                                       if (at == 0) luck = noise.factor(0.1);
                                       return luck * noise.factor(0.005);
                                     });
  EXPECT_EQ(sweep.rows[0].noise, NoiseSource::kHost);
}

TEST(Summary, ManySmallLossesAddUp) {
  const SimulatedSweep sweep =
      swept({.least = 5, .most = 0}, [](Noise& noise, std::size_t config, std::size_t at) {
        return static_cast<double>(at + 1) * noise.factor(0.02) * (config == 1 ? 1.015 : 1);
      });
  const Summary& summary = sweep.summaries.at(0);
  EXPECT_EQ(summary.verdict, Verdict::kRegressed);
  EXPECT_EQ(summary.benchmarks, 100);
  EXPECT_NEAR(summary.log_ratio->estimate, std::log(1.015), 0.003);
}

}  // namespace sweepd
