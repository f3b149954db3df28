#include "results/scores/geometric_mean.hpp"
#include "results/scores/main_figure.hpp"
#include "results/series/mean_choice.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

namespace {

Series series_named(const std::string& benchmark, const std::string& metric = "time",
                    const std::string& unit = "s", Better better = Better::kLower) {
  return {{"j", "", benchmark, "", metric}, "{}", unit, better};
}

/// Only the first, the third and the last belong in a mean.
std::vector<Series> mixed_series() {
  return {series_named("x"),
          series_named("x", "memory", "B"),
          series_named("y", "memory", "B"),
          series_named("z", "score", "", Better::kUnknown),
          series_named("suite", kPassRateMetric, "%", Better::kHigher),
          series_named("j", "max_rss", "B"),
          series_named("j", "wall_time")};
}

}  // namespace

TEST(Means, TakeEachBenchmarksSpeedOrElseItsOtherMetrics) {
  const auto all = [](std::size_t /*index*/) { return true; };
  const auto all_but_first = [](std::size_t index) { return index != 0; };
  EXPECT_EQ(series_for_mean(mixed_series(), all), (std::vector<std::size_t>{0, 2, 6}));
  EXPECT_EQ(series_for_mean(mixed_series(), all_but_first), (std::vector<std::size_t>{1, 2, 6}));
}

TEST(Means, AScoreIsOfTheSameSeries) {
  ConfigSamples before{.rounds = 1};
  ConfigSamples after{.rounds = 1};
  for (const double value : {0.5, 9.0, 0.5, 9.0, 9.0, 9.0, 0.5}) {
    before.launches.push_back({{.value = 1}});
    after.launches.push_back({{.value = value}});
  }
  const GeometricScore score = geometric_score(mixed_series(), {"b", &before, &after}, {}, true, 0.05);
  EXPECT_NEAR(std::exp(score.log_score.value_or(Shift()).estimate), 2, 1e-9);
  EXPECT_EQ(score.covered, 3);
  EXPECT_EQ(score.known, 4);
}

TEST(MainFigure, OnlyBenchmarksThatEveryConfigHasCount) {
  MainFigures figures;
  for (const double value : {1.0, 100.0, 2.0}) figures.add("a", series_named("x"), value);
  figures.add("a", series_named("y"), 8);
  figures.add("a", series_named("only-here"), 1000);
  for (const char* name : {"x", "y"}) figures.add("b", series_named(name), 3);
  EXPECT_DOUBLE_EQ(figures.by_config().at("a").value, 4);
  EXPECT_DOUBLE_EQ(figures.by_config().at("b").value, 3);
}

TEST(MainFigure, ATimeGoesBeforeItsBenchmarksMemory) {
  MainFigures figures;
  for (const char* metric : {"peak", "resident"}) figures.add("a", series_named("x", metric, "B"), 1000);
  figures.add("a", series_named("x"), 2);
  EXPECT_EQ(describe(figures.by_config().at("a")), "time of x, lower is better");
}

TEST(MainFigure, SeriesThatHaveNoMeanAreStoodForByTheFirst) {
  MainFigures figures;
  for (const char* name : {"x", "y"}) figures.add("a", series_named(name, "score", "", Better::kUnknown), 2);
  EXPECT_EQ(describe(figures.by_config().at("a")), "score of x, whose direction is unknown");
}

}  // namespace sweepd
