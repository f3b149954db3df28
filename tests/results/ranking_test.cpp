#include "results/stats/ranking.hpp"

#include "results/stats/along.hpp"
#include "tests/support/simulated_ranking.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Ranking, TheTrueBestIsSeldomCalledWorse) {
  for (const int rounds : {4, 6, 12}) {
    for (const double slow : {0.0, 0.1}) {
      EXPECT_LE(simulate_ranking({{1, 1.0001, 1.0001, 1.0001}, rounds, 0.05, slow}, 400).best_called_worse, 5)
          << rounds;
      EXPECT_LE(simulate_ranking({{1, 1, 1, 1}, rounds, 0.05, slow}, 400).last_called_worse, 5) << rounds;
    }
  }
}

TEST(Ranking, APlainLossIsFoundInFourRounds) {
  EXPECT_GE(simulate_ranking({{1, 1, 1, 1.1}, 4, 0.005, 0}, 100).last_called_worse, 99);
}

TEST(Ranking, ValuesBelowZeroAreRankedWithoutARatio) {
  ShiftEstimator estimator;
  const std::vector<Placing> placings = rank_entries({{{1, 1, -9}, {1, 2, -9.1}, {1, 3, -9.2}, {1, 4, -9}},
                                                      {{1, 1, -1}, {1, 2, -1.1}, {1, 3, -1}, {1, 4, -1}}},
                                                     {Better::kHigher}, estimator);
  EXPECT_EQ(placings[0].entry, 1);
  EXPECT_EQ(placings[1].rank, Rank::kWorse);
  EXPECT_FALSE(placings[1].ratio);
}

TEST(Lineups, NamesAndSettingsThatFollowTheKeyDoNotKeepCellsApart) {
  const std::vector<PlannedCell> cells{
      {"j", "n=8", R"({"n":8})"}, {"j", "n=16", R"({"n":16})"}, {"j", "n=32", R"({"n":32})"}};
  std::vector<Series> series;
  for (const std::string n : {"8", "16"}) {
    for (const std::string name : {"add_8_", "mul_"}) {
      for (const std::string type : {"f16", "f32"})
        series.push_back({{"j", "n=" + n, name + n, formatted("tile={}0 type={}", n, type), "time"}});
    }
  }
  Strings names;
  for (const Lineup& lineup : line_up(series, cells, {"n"})) {
    names.push_back(lineup.common.benchmark + " " + lineup.common.variant);
    EXPECT_TRUE(lineup.stations[0].series && lineup.stations[1].series && !lineup.stations[2].series);
    EXPECT_THAT(lineup.followers, ElementsAre("tile"));
  }
  EXPECT_THAT(names, ElementsAre("add_8_* type=f16", "add_8_* type=f32", "mul_* type=f16", "mul_* type=f32"));
}

}  // namespace sweepd
