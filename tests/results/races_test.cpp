#include "results/goals/key_effects.hpp"
#include "tests/support/simulated_goals.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

ConfigRace timed_race(const RunSpec& spec, const std::function<double(const PlannedTask&)>& time_of) {
  return run_race(spec, [&](const PlannedTask& task) { return timed_launch(task, time_of(task)); })
      .configs.at("default");
}

}  // namespace

TEST(Race, ShedsClearLosersAfterOneLaunchOrTwo) {
  const std::vector<double> times{1.2, 1, 3};
  const ConfigRace race = timed_race(race_spec(3), [&](const PlannedTask& task) { return times[task.cell]; });
  EXPECT_EQ(race.standing.leader, 1);
  EXPECT_TRUE(race.standing.is_settled);
  EXPECT_EQ(race.cells[0].launches, 2);
  EXPECT_EQ(race.cells[2].launches, 1);
  EXPECT_EQ(race.cells[1].fresh_values.size(), 4);
}

TEST(Race, OneSlowLaunchDoesNotDropTheBest) {
  for (const int slow_round : {1, 2, 3}) {
    Noise noise(1);
    const ConfigRace race = timed_race(race_spec(48), [&](const PlannedTask& task) {
      const double usual = task.cell == 0 ? 1 : 1.05 + 0.005 * static_cast<double>(task.cell);
      return usual * noise.factor(0.005) * (task.cell == 0 && task.round == slow_round ? 1.25 : 1);
    });
    EXPECT_EQ(race.standing.leader, 0) << slow_round;
  }
}

TEST(Race, OneFastLaunchDoesNotWin) {
  const ConfigRace race = timed_race(race_spec(4), [](const PlannedTask& task) {
    return task.cell == 3 && task.round == 1 ? 0.8 : 1 + 0.05 * static_cast<double>(task.cell);
  });
  EXPECT_EQ(race.standing.leader, 0);
}

TEST(Race, ACellIsOutAfterTwoFailuresEvenAmongItsFreshLaunches) {
  const ConfigRace race = timed_race(race_spec(3), [](const PlannedTask& task) {
    const bool fails = (task.cell == 0 && task.is_fresh) || (task.cell == 1 && task.round == 1);
    return fails ? NAN : 1 + 0.2 * static_cast<double>(task.cell);
  });
  EXPECT_EQ(race.cells[0].why_out, "it failed twice: out of memory");
  EXPECT_EQ(race.standing.leader, 1);
  EXPECT_EQ(race.cells[1].fresh_values.size(), 4);
}

TEST(Race, IsNotSettledWhereTheHostSpoiltACellsLaunches) {
  const Race race = run_race(race_spec(2), [](const PlannedTask& task) {
    return task.cell == 0 ? RaceLaunch{task} : timed_launch(task, 1);
  });
  EXPECT_EQ(race.configs.at("default").standing.leader, 1);
  EXPECT_FALSE(race.configs.at("default").standing.is_settled);
}

TEST(Race, ACellThatGivesFewerBenchmarksIsOut) {
  const Race race = run_race(race_spec(3), [](const PlannedTask& task) {
    const RaceFigure figure{1 + static_cast<double>(task.cell), "s", Better::kLower, task.cell < 2 ? 2U : 3U};
    return RaceLaunch{task, {.figure = figure}};
  });
  EXPECT_EQ(race.configs.at("default").cells[0].why_out, "it gave 2 of the 3 benchmarks");
  EXPECT_EQ(race.configs.at("default").standing.leader, 2);
}

TEST(Race, RanksValuesOfZeroAndBelow) {
  const ConfigRace race =
      timed_race(race_spec(3), [](const PlannedTask& task) { return 1 - static_cast<double>(task.cell); });
  EXPECT_EQ(race.standing.leader, 2);
  EXPECT_TRUE(race.standing.is_settled);
}

TEST(Race, SeldomSettlesOnARivalJustBeyondWithin) {
  const auto rivals = [](Noise& /*noise*/) {
    std::vector<double> times(20, 1.0201);
    times[7] = 1;
    return times;
  };
  const RaceTally tally = simulate_races(rivals, 0.02, 0.03, 100);
  EXPECT_LE(tally.settled_wrong, 5);
  EXPECT_GE(tally.settled, 90);
}

TEST(Race, FindsAKeyThatMattersOnlyTogetherWithAnother) {
  RunSpec spec = race_spec(0);
  for (const char* a : {"0", "1", "2"}) {
    for (const char* b : {"0", "1", "2"}) {
      for (const char* idle : {"0", "1"})
        spec.jobs[0].cells.push_back({{{"a", a, a}, {"b", b, b}, {"idle", idle, idle}}});
    }
  }
  Noise noise(3);
  const ConfigRace race = timed_race(
      spec, [&](const PlannedTask& task) { return (task.cell < 2 ? 1 : 1.3) * noise.factor(0.01); });
  std::map<std::string, bool> mattered;
  for (const KeyEffect& effect : effects_of_keys(spec.jobs[0], race)) mattered[effect.key] = effect.mattered;
  EXPECT_EQ(mattered, (std::map<std::string, bool>{{"a", true}, {"b", true}, {"idle", false}}));
}

}  // namespace sweepd
