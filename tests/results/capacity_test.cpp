#include "results/goals/goal_reader.hpp"
#include "results/goals/target_verdict.hpp"
#include "tests/support/simulated_goals.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

TargetState state_of_launches(const Target& target, const std::vector<double>& values) {
  std::vector<TargetValues> launches;
  launches.reserve(values.size());
  for (const double value : values) launches.push_back({value});
  return judge_target({target}, 0, launches, {}).state;
}

GoalReading reading_for(const Target& target, const std::vector<Measurement>& measurements) {
  const JobSpec job{.name = "serve", .targets = {target}};
  GoalReader reader(job);
  for (const Measurement& one : measurements) reader.add(one);
  return reader.reading();
}

}  // namespace

TEST(LoadSearch, FindsAnyCapacityFromAnyGuessWithinItsLimitOfProbes) {
  Noise noise(1);
  for (int round = 1; round <= 300; ++round) {
    const CapacitySpec range{"rate", 0.5, 2 + 1000 * noise.uniform()};
    const auto draw = [&] { return range.from * std::pow(range.to / range.from, noise.uniform()); };
    const double capacity = draw();
    const std::optional<double> guess = noise.chance(0.3) ? std::nullopt : std::optional(draw());
    const LoadSearch search = run_load_search(begin_load_search(range, 7, round, guess), range,
                                              [&](double load) { return queue_latency(load / capacity); });
    EXPECT_EQ(search.state, SearchState::kFound);
    EXPECT_NEAR(search.load / capacity, 1, 0.005);
    EXPECT_LE(search.probes.size(), guess ? count_probes(range).most : count_probes(range).without_guess);
  }
}

TEST(LoadSearch, AWholeCapacityIsTheLastLoadThatMet) {
  const CapacitySpec range{"users", 1, 64, true};
  for (int capacity = 1; capacity < 50; ++capacity) {
    const LoadSearch search = run_load_search(begin_load_search(range, 7, capacity, std::nullopt), range,
                                              [&](double load) { return cliff_latency(load / capacity); });
    EXPECT_EQ(search.load, capacity);
  }
}

TEST(LoadSearch, SaysWhenTheCapacityIsOutsideItsRange) {
  const CapacitySpec range{"rate", 1, 256};
  const auto state_at = [&](double latency) {
    return run_load_search(begin_load_search(range, 7, 1, 16), range,
                           [&](double /*load*/) { return latency; })
        .state;
  };
  EXPECT_EQ(state_at(2), SearchState::kLowestMisses);
  EXPECT_EQ(state_at(0.5), SearchState::kHighestMeets);
}

TEST(LoadSearch, ConfigsShareAGuessUnlessTheyAreFarApart) {
  EXPECT_EQ((KnownCapacities{.own = {40}, .of_all = {40, 44}}).guess(), 42);
  EXPECT_EQ((KnownCapacities{.own = {40}, .of_all = {40, 100}}).guess(), 40);
  EXPECT_EQ((KnownCapacities{.of_round = {30}, .of_last_run = 50}).guess(), 50);
  EXPECT_EQ(KnownCapacities().guess(), std::nullopt);
}

TEST(LoadSearch, TellsATenthLessFromNoise) {
  EXPECT_LE(simulate_capacities({.spread = 0.1}, 200).alarms, 7);
  EXPECT_GE(simulate_capacities({.ratio = 0.9}, 50).regressed, 90);
}

TEST(Targets, AreJudgedWithTheirNoise) {
  const Target latency{"p99", true, 500, "ms"};
  EXPECT_EQ(state_of_launches(latency, {100}), TargetState::kUnknown);
  EXPECT_EQ(state_of_launches(latency, {450, 455, 460}), TargetState::kMet);
  EXPECT_EQ(state_of_launches(latency, {450, 499, 480, 430, 498, 499}), TargetState::kMet);
  EXPECT_EQ(state_of_launches(latency, {400, 499, 480}), TargetState::kUnknown);
  EXPECT_EQ(state_of_launches(latency, {550, 560, 555}), TargetState::kMissed);
  EXPECT_EQ(state_of_launches({"speed", false, 500}, {450, 455, 460}), TargetState::kMissed);
}

TEST(Targets, AnErrorRateIsNotMetByItsTypicalLaunch) {
  const Target errors{"error_rate", true, 1, "%"};
  EXPECT_EQ(state_of_launches(errors, {0, 0}), TargetState::kMet);
  EXPECT_EQ(state_of_launches(errors, {0, 0, 0, 0, 0, 0, 0, 0, 0, 40}), TargetState::kUnknown);
}

TEST(Race, AThroughputOfZeroDoesNotRaiseAMean) {
  const JobSpec job{.name = "serve", .best = RaceSpec{"goodput"}};
  GoalReader reader(job);
  reader.add(Measurement{"a", "goodput", 0, "requests/s", Better::kHigher});
  reader.add(Measurement{"b", "goodput", 1000, "requests/s", Better::kHigher});
  EXPECT_EQ(reader.reading().figure.value_or(RaceFigure{1}).value, 0);
}

TEST(Targets, TakeTheWorstBenchmarkInTheirOwnUnit) {
  EXPECT_EQ(reading_for({"time", true, 5, "ms"}, {{"a", "time", 0.002}, {"b", "time", 0.007}}).values[0], 7);
  EXPECT_EQ(reading_for({"time", false, 5, "ms"}, {{"a", "time", 0.002}, {"b", "time", 0.007}}).values[0], 2);
  EXPECT_EQ(reading_for({"error_rate", true, 1, "%"}, {{"a", "error_rate", 0.25, ""}}).values[0], 25);
  EXPECT_EQ(reading_for({"memory", true, 1, "GiB"}, {{"a", "memory", 512, "MiB"}}).values[0], 0.5);
  EXPECT_NEAR(reading_for({"itl", true, 1, "s"}, {{"a", "itl", 20, "ms/token"}}).values[0].value_or(0), 0.02,
              1e-9);
}

}  // namespace sweepd
