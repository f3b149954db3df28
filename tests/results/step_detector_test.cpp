#include "results/trend/step_detector.hpp"
#include "tests/support/simulated_nights.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

namespace {

std::vector<LastingStep> steps_in_history(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  values.push_back(NAN);
  return StepDetector({{values}}, 0.01).lasting_steps(0);
}

}  // namespace

TEST(StepDetector, OutliersAreLearntAndAStepOfAnotherSizeIsStillFlagged) {
  SimulatedNights nights({.slow = 0.05, .benchmarks = 40}, 1);
  std::size_t alerts = 0;
  for (int night = 0; night < 60; ++night) alerts += nights.pass_night().size();
  EXPECT_LE(alerts, 5);
  nights.truths[7] = 1.06;
  std::vector<SimulatedNights::News> news = nights.pass_night();
  append(news, nights.pass_night());
  ASSERT_EQ(news.size(), 1);
  EXPECT_EQ(news[0].first_night, 60);
  EXPECT_THAT(news[0].benchmarks, ElementsAre(7));
}

TEST(StepDetector, ASmallStepIsDatedToItsFirstNight) {
  TimeSeries series;
  for (int night = 0; night < 36; ++night)
    series.costs.push_back((night % 2 == 0 ? 0.007 : -0.007) + (night < 30 ? 0 : 0.035));
  const LevelStep step = StepDetector({series}, 0.01).latest_step(0).value_or(LevelStep());
  ASSERT_FALSE(step.onsets.empty());
  EXPECT_EQ(step.onsets.front(), 30);
  EXPECT_NEAR(step.size, 0.035, 0.002);
  EXPECT_FALSE(StepDetector({series}, 0.05).latest_step(0));
}

TEST(StepDetector, OneLaunchANightNeedsThreeNightsToGoBy) {
  EXPECT_FALSE(StepDetector({{{0, 0, 1}}}, 0.01).latest_step(0));
  EXPECT_TRUE(StepDetector({{{0, 0, 0, 1}}}, 0.01).latest_step(0));
  EXPECT_TRUE(StepDetector({{{0, 1}, {}, 0.001}}, 0.01).latest_step(0));
}

TEST(StepDetector, AHistoryHasItsStepsEitherWayAndNoSpike) {
  Noise noise(2);
  std::vector<double> values(24);
  for (std::size_t run = 0; run < values.size(); ++run)
    values[run] = noise.factor(0.003) * (run >= 8 && run < 16 ? 1.12 : 1) * (run == 20 ? 1.5 : 1);
  const std::vector<LastingStep> steps = steps_in_history(values);
  ASSERT_EQ(steps.size(), 2);
  EXPECT_EQ(steps[0].index, 8);
  EXPECT_EQ(steps[1].index, 16);
  EXPECT_NEAR(std::exp(steps[0].after - steps[0].before), 1.12, 0.01);
}

TEST(StepDetector, ALevelOfAHistoryLastsAtLeastTwoRuns) {
  EXPECT_EQ(steps_in_history({1, 1, 2, 2}).size(), 1);
  EXPECT_TRUE(steps_in_history({1, 1, 1, 2}).empty());
  EXPECT_TRUE(steps_in_history({2, 1, 1, 1}).empty());
  EXPECT_TRUE(steps_in_history({1}).empty());
}

}  // namespace sweepd
