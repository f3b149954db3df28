#include "results/trend/course.hpp"
#include "results/trend/failure_trend.hpp"
#include "results/trend/suspicion.hpp"
#include "tests/support/simulated_nights.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

TimeSeries series_of(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  return {values};
}

/// So many nights with that noise, and then these values as they are.
std::vector<double> after_quiet(std::size_t nights, double spread, const std::vector<double>& later) {
  Noise noise(3);
  std::vector<double> values(nights);
  for (double& value : values) value = noise.factor(spread);
  append(values, later);
  return values;
}

std::vector<std::size_t> onsets_in(const TimeSeries& series) {
  std::vector<std::size_t> onsets;
  for (const LevelStep& step : Course(series, 0.01).steps()) onsets.push_back(step.onsets.front());
  return onsets;
}

bool has_lasted(const std::vector<double>& values) {
  return Course(series_of(values), 0.01).new_loss().has_value();
}

bool is_suspected(const std::vector<double>& values, const Neighbours& neighbours = {},
                  std::optional<Clearing> cleared = {}) {
  return suspicion_in(Course(series_of(values), 0.01), neighbours, {200, std::log(1.1), cleared}).has_value();
}

}  // namespace

TEST(Course, NoSingleNightHasLasted) {
  EXPECT_FALSE(has_lasted({1, 1, 1, 50}));
  EXPECT_TRUE(is_suspected({1, 1, 1, 50}));
  EXPECT_THAT(onsets_in(series_of(after_quiet(20, 0.003, {1.5, 1, 1}))), IsEmpty());
}

TEST(Course, AnExactSeriesHasLastedByItsSecondNightEvenAfterAnAccident) {
  EXPECT_TRUE(has_lasted({1, 1, 1, 1.02, 1.02}));
  EXPECT_TRUE(has_lasted({1, 1, 3, 1, 1, 1, 1, 1.02, 1.02}));
  EXPECT_FALSE(has_lasted({1, 1, 1, 1.005, 1.005}));
}

TEST(Course, ASmallerStepNeedsMoreNights) {
  EXPECT_TRUE(has_lasted(after_quiet(30, 0.01, {2, 2})));
  EXPECT_FALSE(has_lasted(after_quiet(30, 0.01, {1.06, 1.06, 1.06})));
  EXPECT_THAT(onsets_in(series_of(after_quiet(30, 0.01, {1.06, 1.06, 1.06, 1.06}))), ElementsAre(30));
}

TEST(Course, JudgingStartsAtTheFourthNightOrAtTheSecondWithSeveralLaunches) {
  EXPECT_FALSE(is_suspected({1, 1, 2}));
  EXPECT_FALSE(has_lasted({1, 2, 2}));
  EXPECT_THAT(onsets_in(series_of({1, 2, 2, 2})), ElementsAre(1));
  EXPECT_TRUE(suspicion_in(Course({{0, 1}, {}, 0.001}, 0.01), {}, {1, 0.1}));
  EXPECT_TRUE(Course({{0, 1, 1}, {}, 0.001}, 0.01).new_loss());
}

TEST(Course, ALuckyFirstNightIsNoLevel) {
  EXPECT_THAT(onsets_in(series_of({1, 1.1, 1.13, 1.09, 1.12, 1.1, 1.14, 1.08, 1.11, 1.1})), IsEmpty());
  EXPECT_THAT(onsets_in(series_of({2, 1, 1, 1})), IsEmpty());
}

TEST(Course, LuckyNightsAreNoLevelButALastingGainIs) {
  std::vector<double> values = after_quiet(30, 0.005, std::vector(5, 0.95));
  append(values, std::vector(8, 1.0));
  EXPECT_THAT(onsets_in(series_of(values)), IsEmpty());
  append(values, std::vector(12, 0.9));
  append(values, std::vector(5, 1.0));
  EXPECT_THAT(onsets_in(series_of(values)), ElementsAre(43, 55));
}

TEST(Course, WhereSpikesAreCommonTwoRunningAreNoStepExceptInAnExactSeries) {
  Spikes spikes;
  for (int count = 0; count < 20; ++count) spikes.add(series_of(after_quiet(18, 0.01, {1.3, 1})).costs);
  const auto is_step = [&](const std::vector<double>& values) {
    return Course(series_of(values), 0.01, spikes).new_loss().has_value();
  };
  EXPECT_FALSE(is_step(after_quiet(20, 0.01, {1.3, 1.3})));
  EXPECT_TRUE(is_step(after_quiet(20, 0.01, {2, 2})));
  EXPECT_TRUE(is_step(after_quiet(20, 0, {1.3, 1.3})));
}

TEST(Course, AnAlertsEpisodeIsAStepAtBothEndsHoweverShort) {
  TimeSeries series = series_of({1, 1, 1, 1, 2, 1, 1});
  series.episodes = {{4, 5, 0, std::log(2), true}};
  EXPECT_THAT(onsets_in(series), ElementsAre(4, 5));
}

TEST(Course, AnAlertAddsNoStepWhereOlderCommitsHaveShownItsStart) {
  TimeSeries series = series_of({1, 1, 1, 1, 2, 2, 2, 2, 2});
  series.episodes = {{7, std::nullopt, 0, std::log(2), true}};
  EXPECT_THAT(onsets_in(series), ElementsAre(4));
  EXPECT_FALSE(Course(series, 0.01).new_loss());
}

TEST(Course, OneNightIsNoRecoveryFromASmallStepNorAfterALuckyOne) {
  const auto has_recovered = [](const std::vector<double>& later, double factor) {
    return Course(series_of(after_quiet(30, 0.01, later)), 0.01).has_recovered(0, std::log(factor));
  };
  EXPECT_TRUE(has_recovered({2, 2, 1}, 2));
  EXPECT_FALSE(has_recovered({1.03, 1.03, 1}, 1.03));
  EXPECT_TRUE(has_recovered({1.03, 1.03, 1, 1, 1}, 1.03));
  EXPECT_TRUE(has_recovered({1.07, 1.07, 1.07, 1.07, 1, 1}, 1.07));
  EXPECT_FALSE(has_recovered({2, 2, 2, 1, 2, 2, 2, 1}, 2));
  EXPECT_TRUE(has_recovered({2, 2, 2, 1, 2, 2, 2, 1, 1, 1}, 2));
}

TEST(Course, OneTickOfACoarseTimerIsNoStepOnceItHasFlickered) {
  const auto after_flickers = [](double later) {
    std::vector<double> values(40, 14);
    values[10] = values[25] = 15;
    append(values, std::vector(8, later));
    return values;
  };
  EXPECT_FALSE(has_lasted(after_flickers(15)));
  EXPECT_TRUE(has_lasted(after_flickers(16)));
  EXPECT_TRUE(has_lasted({14, 14, 14, 14, 15, 15}));
}

TEST(Suspicion, AnExactSeriesBorrowsNoNoise) {
  Neighbours noisy;
  for (int count = 0; count < 20; ++count) noisy.add(Course(series_of(after_quiet(6, 0.1, {})), 0.01));
  EXPECT_TRUE(is_suspected({1, 1, 1, 1, 1, 1.02}, noisy));
}

TEST(Suspicion, OldSpikesDoNotHideALargeLossThatGoesOn) {
  std::vector<double> values = after_quiet(40, 0.01, {1.2});
  values[10] = values[20] = values[30] = 2;
  EXPECT_FALSE(is_suspected(values));
  values.push_back(1.2);
  EXPECT_TRUE(is_suspected(values));
}

TEST(Suspicion, AfterAClearedNightOnlyAFurtherOrALargeLossIsSuspected) {
  const Clearing host{20, std::log(1.05)};
  EXPECT_FALSE(is_suspected(after_quiet(20, 0.001, {1.05, 1.05}), {}, host));
  EXPECT_TRUE(is_suspected(after_quiet(20, 0.001, {1.05, 1.09}), {}, host));
  EXPECT_TRUE(is_suspected(after_quiet(20, 0.001, {1.4, 1.05}), {}, Clearing{20, 0}));
  EXPECT_TRUE(is_suspected(after_quiet(20, 0.025, {1.25, 1.25}), {}, Clearing{20, std::log(1.25)}));
}

TEST(Suspicion, AYoungGainThatIsUndoneIsSuspectedUnlessSuchNightsAreUsual) {
  std::vector<double> values = after_quiet(40, 0.01, {0.5, 1});
  EXPECT_TRUE(is_suspected(values));
  EXPECT_FALSE(is_suspected(after_quiet(40, 0.01, {0.5, 1, 1})));
  EXPECT_FALSE(is_suspected(after_quiet(40, 0.01, {0.95, 1})));
  values[10] = values[20] = 0.5;
  EXPECT_FALSE(is_suspected(values));
}

TEST(FailureTrend, ARiseMustBeBeyondLuckAndLastTwoNights) {
  std::vector<NightsLaunches> nights(5, {6, 0});
  nights.push_back({6, 1});
  EXPECT_FALSE(failure_step_in(nights, 1));
  nights.back() = {6, 4};
  EXPECT_FALSE(failure_step_in(nights, 1).value_or(FailureStep{.has_lasted = true}).has_lasted);
  nights.push_back({6, 4});
  EXPECT_TRUE(failure_step_in(nights, 1).value_or(FailureStep()).has_lasted);
  EXPECT_FALSE(failure_step_in(std::vector<NightsLaunches>(10, {6, 3}), 1));
}

TEST(FailureTrend, ItHasStoppedOnceEnoughLaunchesHaveNotFailed) {
  std::vector<NightsLaunches> nights{{2, 1}, {2, 1}, {2, 0}};
  EXPECT_FALSE(has_stopped_failing(nights, 0, 0.5));
  nights.resize(6, {2, 0});
  EXPECT_TRUE(has_stopped_failing(nights, 0, 0.5));
}

TEST(SimulatedNights, AccidentsAreSilentAndAConfirmedStepIsToldOnItsFirstNight) {
  SimulatedNights nights({.slow = 0.002, .benchmarks = 40, .can_confirm = true}, 1);
  for (int night = 0; night < 60; ++night) nights.pass_night();
  EXPECT_THAT(nights.alerts(), IsEmpty());
  EXPECT_GT(nights.confirming_launches, 0);
  nights.truths[7] = 1.12;
  nights.pass_night();
  ASSERT_EQ(nights.alerts().size(), 1);
  EXPECT_EQ(nights.alerts()[0].state, AlertState::kConfirmed);
  EXPECT_TRUE(nights.is_alerted(7));
}

}  // namespace sweepd
