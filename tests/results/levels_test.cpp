#include "tests/support/simulated_nights.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Levels, OutliersAreLearntAndAStepOfAnotherSizeIsStillFlagged) {
  SimulatedNights nights({.slow = 0.05, .benchmarks = 40}, 1);
  std::size_t alerts = 0;
  for (int night = 0; night < 60; ++night) alerts += nights.pass_night().size();
  EXPECT_LE(alerts, 5);
  nights.truths[7] = 1.06;
  auto alerted = nights.pass_night();
  alerted.merge(nights.pass_night());
  EXPECT_THAT(alerted[60], ElementsAre(7));
}

TEST(Levels, ASmallStepIsDatedToItsFirstNight) {
  Course course;
  for (int night = 0; night < 36; ++night)
    course.costs.push_back((night % 2 == 0 ? 0.007 : -0.007) + (night < 30 ? 0 : 0.035));
  const std::optional<LevelStep> step = Levels({course}, 0.01).step_in(0);
  ASSERT_TRUE(step);
  EXPECT_EQ(step->onsets.front(), 30);
  EXPECT_NEAR(step->size, 0.035, 0.002);
  EXPECT_FALSE(Levels({course}, 0.05).step_in(0));
}

TEST(Levels, OneLaunchANightNeedsThreeNightsToGoBy) {
  EXPECT_FALSE(Levels({{{0, 0, 1}}}, 0.01).step_in(0));
  EXPECT_TRUE(Levels({{{0, 0, 0, 1}}}, 0.01).step_in(0));
  EXPECT_TRUE(Levels({{{0, 1}, {}, 0.001}}, 0.01).step_in(0));
}

}  // namespace sweepd
