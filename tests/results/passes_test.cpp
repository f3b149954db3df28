// What a pass and `unchanged` promise.

#include <array>

#include "results/identity/metric_names.hpp"
#include "results/stats/distributions.hpp"
#include "results/stats/tick.hpp"
#include "tests/support/simulated_sweep.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

using Value = std::function<double(Noise& noise, bool is_candidate, int round)>;

/// Every benchmark has that value.
SimulatedSweep sweep_of(const Value& value, const SimulatedSweep::Shape& shape = {.benchmarks = 1},
                        std::uint64_t seed = 1) {
  Noise noise(seed);
  return {shape, seed, [&](std::size_t config, int round) {
            std::vector<double> values(shape.benchmarks);
            for (double& one : values) one = value(noise, config == 1, round);
            return values;
          }};
}

std::map<GateState, int> gates_of(int sweeps, const Value& value) {
  std::map<GateState, int> counts;
  for (int seed = 0; seed < sweeps; ++seed)
    ++counts[sweep_of(value, {.benchmarks = 1}, static_cast<std::uint64_t>(seed)).gate];
  return counts;
}

double tick_of(const std::vector<double>& readings, const std::string& unit = "s",
               const std::string& metric = "time") {
  std::vector<Launch> launches;
  launches.reserve(readings.size());
  for (const double reading : readings) launches.push_back({.value = reading});
  return relative_tick({{.metric = metric}, "{}", unit}, launches, {});
}

/// The share of random walks that are beyond the risk of some look, on either side.
double share_that_cross(const Looks& looks, int least, const std::function<double(int)>& risk_at) {
  constexpr int kWalks = 40'000;
  std::map<int, double> bounds;
  for (std::optional<int> rounds = least; rounds; rounds = looks.next_after(*rounds))
    bounds[*rounds] = risk_at(*rounds) > 0 ? normal_bound(risk_at(*rounds)) * std::sqrt(*rounds) : HUGE_VAL;
  Noise noise(1);
  int crossed = 0;
  for (int walk = 0; walk < kWalks; ++walk) {
    double sum = 0;
    int before = 0;
    const auto crosses = [&](const std::pair<const int, double>& look) {
      sum += noise.normal() * std::sqrt(look.first - std::exchange(before, look.first));
      return std::abs(sum) > look.second;
    };
    if (std::ranges::any_of(bounds, crosses)) ++crossed;
  }
  return static_cast<double>(crossed) / kWalks;
}

}  // namespace

TEST(Boundary, AllLooksTogetherUseTheErrorRateAndNoMore) {
  for (const auto& [least, most] : {std::pair{4, 0}, {4, 7}, {4, 20}, {12, 13}, {5, 200}}) {
    const Looks looks({least, most});
    const double passes =
        share_that_cross(looks, least, [&](int rounds) { return looks.ruling_out_risk(rounds); }) / 2;
    const double alarms = share_that_cross(looks, least, [&](int rounds) { return looks.rank_risk(rounds); });
    for (const double share : {passes, alarms}) {
      EXPECT_LT(share, kErrorRate + 0.003) << least << " " << most;
      EXPECT_GT(share, 0.03) << least << " " << most;
    }
  }
}

TEST(Boundary, AtOneLookTheSharesOfAllTestsAddUpToTheErrorRate) {
  const Looks looks({.least = 12, .comparisons = 400, .summaries = 4, .tails = 50});
  EXPECT_NEAR(looks.first().value_or(Looks::Relabelling()).risk + 400 * looks.rank_risk(12) +
                  4 * looks.summary_risk(12) + 50 * looks.tail_risk(12),
              kErrorRate, 1e-9);
}

TEST(Passes, ALossOfMaxLossSeldomPassesHoweverNoisy) {
  for (const double spread : {0.08, 0.3}) {
    auto gates = gates_of(300, [&](Noise& noise, bool is_candidate, int /*round*/) {
      return noise.factor(spread) * (is_candidate ? 1.1 : 1);
    });
    EXPECT_LE(gates[GateState::kPassed], 15) << spread;
    EXPECT_GE(gates[GateState::kFailed], spread < 0.1 ? 240 : 1);
  }
}

TEST(Passes, IdenticalConfigsEarnOne) {
  auto gates =
      gates_of(100, [](Noise& noise, bool /*is_candidate*/, int /*round*/) { return noise.factor(0.03); });
  EXPECT_GE(gates[GateState::kPassed], 92);
}

TEST(Passes, OneColdLaunchDelaysTheVerdictOnALossAndNeverLetsItPass) {
  const Value value = [](Noise& noise, bool is_candidate, int round) {
    if (is_candidate) return 2 * noise.factor(0.01);
    return (round == 1 ? 3 : 1) * noise.factor(0.01);
  };
  EXPECT_EQ(sweep_of(value, {6, 0, 1}).gate, GateState::kUndecided);
  EXPECT_EQ(sweep_of(value).gate, GateState::kFailed);
}

TEST(Passes, OneSlowLaunchIsAHiccupAndOneInFourIsNot) {
  const auto slow_in = [](const std::function<bool(int)>& is_slow, double first = 1) {
    return sweep_of([&](Noise& noise, bool is_candidate, int round) {
      const double cold = round == 1 ? first : 1;
      return cold * noise.factor(0.001) * (is_candidate && is_slow(round) ? 3 : 1);
    });
  };
  const SimulatedSweep once = slow_in([](int round) { return round == 2; });
  EXPECT_EQ(once.gate, GateState::kPassed);
  EXPECT_EQ(once.rows[0].verdict, Verdict::kInconclusive);
  EXPECT_THAT(once.rows[0].note, HasSubstr("1 of its"));
  const SimulatedSweep often = slow_in([](int round) { return round % 4 == 2; });
  EXPECT_EQ(often.rows[0].obstacle, Obstacle::kSlowLaunches);
  EXPECT_EQ(often.rows[0].verdict, Verdict::kInconclusive);
  EXPECT_EQ(often.rounds, 20);
  EXPECT_EQ(slow_in([](int round) { return round % 4 == 0; }, 10).gate, GateState::kUndecided);
}

TEST(Passes, EqualReadingsOfACoarseTimerShowNothing) {
  const auto reading = [](double seconds) {
    return sweep_of([=](Noise& /*noise*/, bool /*is_candidate*/, int /*round*/) { return seconds; });
  };
  EXPECT_EQ(reading(0.01).rows[0].obstacle, Obstacle::kTimer);
  EXPECT_EQ(reading(0.01).rounds, 4);
  EXPECT_EQ(reading(0.31).gate, GateState::kPassed);
  EXPECT_EQ(reading(0.31).rows[0].verdict, Verdict::kInconclusive);
  EXPECT_EQ(reading(3.127).rows[0].verdict, Verdict::kUnchanged);
}

TEST(Tick, IsFoundForRealTimers) {
  EXPECT_NEAR(tick_of({0.21, 0.21, 0.22}), 1 / 21.0, 1e-6);                       // time(1)
  EXPECT_NEAR(tick_of({0.011264F, 0.011264F, 0.011264F}, "ms"), 1 / 11.0, 1e-6);  // CUDA events
  EXPECT_NEAR(tick_of({10 / 60.0, 10 / 60.0, 11 / 60.0}), 0.1, 1e-4);             // Frames
  EXPECT_NEAR(tick_of({777 / 0.13, 777 / 0.13, 777 / 0.14}, "tokens/s", "throughput"), 1 / 13.0, 1e-3);
  EXPECT_NEAR(tick_of({1.001, 1.001, 1.001, 1000.001}), 0.001, 1e-5);
  EXPECT_EQ(tick_of({0.2, 0.3, 0.4}), 0);
  EXPECT_EQ(tick_of({1024, 1024}, "B", "max_rss"), 0);
  EXPECT_EQ(tick_of({10, 10}, "", "graph_breaks"), 0);
}

TEST(Passes, ValuesOfBothSignsAreComparedByTheirDifference) {
  const auto from_to = [](double before, double after) {
    return sweep_of([=](Noise& noise, bool is_candidate,
                        int /*round*/) { return (is_candidate ? after : before) * noise.factor(0.01); },
                    {.benchmarks = 3});
  };
  const SimulatedSweep worse = from_to(-1, 50);
  EXPECT_EQ(worse.rows[0].verdict, Verdict::kRegressed);
  EXPECT_NEAR(worse.rows[0].difference.value_or(Shift()).estimate, 51, 1);
  EXPECT_EQ(worse.rounds, 4);
  EXPECT_EQ(from_to(2, -3).rows[0].verdict, Verdict::kImproved);
  EXPECT_EQ(from_to(2, -3).gate, GateState::kPassed);
  EXPECT_EQ(from_to(-3, -2).gate, GateState::kFailed);
}

TEST(Missing, KeepsToItsErrorRateOnFlakyBenchmarks) {
  int alarms = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const SimulatedSweep sweep =
        sweep_of([](Noise& noise, bool /*is_candidate*/,
                    int /*round*/) { return noise.chance(0.5) ? NAN : noise.factor(0.01); },
                 {4, 0, 50}, seed);
    if (std::ranges::count(sweep.rows, Verdict::kMissing, &Comparison::verdict) > 0) ++alarms;
    EXPECT_NE(sweep.gate, GateState::kPassed);
  }
  EXPECT_LE(alarms, 5);
}

TEST(Missing, OneLaunchInFourThatFailsIsNoPass) {
  const SimulatedSweep sweep = sweep_of([](Noise& noise, bool is_candidate, int round) {
    return is_candidate && round % 4 == 0 ? NAN : noise.factor(0.001);
  });
  EXPECT_NE(sweep.gate, GateState::kPassed);
}

TEST(Missing, IsConfirmedByMoreRoundsWhereTheBaselineFailsToo) {
  const SimulatedSweep sweep = sweep_of([](Noise& noise, bool is_candidate, int round) {
    return is_candidate || round == 2 ? NAN : noise.factor(0.01);
  });
  EXPECT_EQ(sweep.rows[0].verdict, Verdict::kMissing);
  EXPECT_GT(sweep.rounds, 4);
}

TEST(Rounds, MemoryAloneKeepsNoRunGoing) {
  const auto rounds_after_four = [](const std::string& unit) {
    std::vector<Series> series{{{.job = "j", .metric = "time"}, "{}", "s"},
                               {{.job = "j", .metric = "other"}, "{}", unit}};
    Noise noise(1);
    std::array<ConfigSamples, 2> sides;
    for (ConfigSamples& side : sides) {
      side = {.launches = {{}, {}}, .concluded = {{0, 4}}, .rounds = 4};
      for (int round = 1; round <= 4; ++round) {
        side.launches[0].push_back({1, round, noise.factor(0.001)});
        side.launches[1].push_back({1, round, noise.factor(0.1)});
      }
    }
    const std::vector<Matchup> matchups{{"b", &sides.front(), &sides.back()}};
    return progress_after(4, compare_configs(series, matchups, {0.01, 4, 20, true}), series, matchups)
        .unsettled.size();
  };
  EXPECT_EQ(rounds_after_four("MiB"), 0);
  EXPECT_EQ(rounds_after_four("s"), 1);
}

TEST(Statistic, NamesATailAfterWhatItMeasures) {
  for (const auto& [main, tail] : {std::pair{"median", "mean"},
                                   {"time", "p99"},
                                   {"median_ttft_ms", "p99.9_ttft_ms"},
                                   {"p50_request_latency", "avg_request_latency"},
                                   {"latency", "latency_p95"},
                                   {"50.00_percentile_latency", "99.00_percentile_latency"}}) {
    EXPECT_EQ(statistic_in(main).measured, statistic_in(tail).measured) << tail;
    EXPECT_TRUE(statistic_in(tail).is_tail && !statistic_in(main).is_tail) << tail;
  }
  EXPECT_NE(statistic_in("median_ttft_ms").measured, statistic_in("p99_itl_ms").measured);
  EXPECT_FALSE(statistic_in("p9_latency").is_tail);
}

}  // namespace sweepd
