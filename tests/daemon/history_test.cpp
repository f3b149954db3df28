#include "daemon/history/history.hpp"
#include "daemon/history/sweep_pages.hpp"
#include "tests/support/stored_runs.hpp"

namespace sweepd {

class HistoryTest : public StoredRuns {
 protected:
  HistoryView history(const Text& branch = std::nullopt, int limit = 100) {
    ReadHistory request{{database}, store.runs.get(1).sweep_identity(), limit};
    request.branch = branch;
    return parse_json(history_of_sweep(request).json).get<HistoryView>();
  }
  std::vector<std::int64_t> runs_on_page() {
    return read_sweep_page({{database}, 1}).charts.at(0).tracks.at(0).runs;
  }
};

TEST_F(HistoryTest, ABranchsRunsMakeNoStepInMainsHistory) {
  add_runs(nightly(), {1, 1, 1});
  add_runs(nightly("slow"), {2, 2, 2});
  add_runs(pull_request(), {3, 3});
  add_runs(nightly(), {1, 1});
  const HistoryView view = history();
  const TrackView& track = view.benchmarks.at(0);
  EXPECT_EQ(track.runs, (std::vector<std::int64_t>{1, 2, 3, 9, 10}));
  EXPECT_TRUE(track.change_points.empty());
  EXPECT_EQ(view.runs.size(), 10);
  EXPECT_EQ(runs_on_page(), track.runs);
  EXPECT_EQ(history("slow").benchmarks.at(0).values, (std::vector<double>{2, 2, 2}));
  EXPECT_EQ(history("main", 2).benchmarks.at(0).runs, (std::vector<std::int64_t>{9, 10}));
  EXPECT_THAT(error_of([&] { history("nowhere"); }), HasSubstr("no run on the branch 'nowhere'"));
}

TEST_F(HistoryTest, ItFollowsWorkThatHasMovedToAnotherBranch) {
  add_runs(nightly(), {1, 1});
  add_runs(nightly("develop"), {2, 2});
  EXPECT_EQ(history().line, "");
  add_run(nightly("develop"), 2);
  EXPECT_EQ(history().line, "develop");
  EXPECT_EQ(runs_on_page(), (std::vector<std::int64_t>{3, 4, 5}));
}

TEST_F(HistoryTest, ASweepWithoutALineShowsAllButItsPullRequests) {
  add_runs(adjusted(), {1, 1});
  add_run(pull_request(), 2);
  EXPECT_EQ(history().benchmarks.at(0).runs, (std::vector<std::int64_t>{1, 2}));
}

TEST_F(HistoryTest, ARenamedOnlyConfigKeepsItsHistory) {
  add_run(spec_of({"monday"}));
  add_run(spec_of({"tuesday"}));
  const std::vector<TrackView> tracks = history().benchmarks;
  ASSERT_EQ(tracks.size(), 1);
  EXPECT_EQ(tracks[0].config, "tuesday");
  EXPECT_EQ(tracks[0].count, 2);
}

TEST_F(HistoryTest, RunsThatAreLeftOutAreListedWithinTheLimitAndCanBeAskedFor) {
  add_run(nightly());
  add_runs(adjusted(), {1, 1, 1, 1});
  EXPECT_EQ(history(std::nullopt, 2).runs.size(), 3);
  ReadHistory request{{database}, store.runs.get(1).sweep_identity(), 100};
  request.all = true;
  EXPECT_EQ(parse_json(history_of_sweep(request).json).get<HistoryView>().benchmarks.at(0).count, 5);
}

TEST_F(HistoryTest, AStepHasItsRunsItsRatioAndItsVerdict) {
  add_runs(nightly(), {2, 2, 2, 3, 3, 3, 0, 0, 0, 1, 1});
  const std::vector<ChangePointView> points = history().benchmarks.at(0).change_points;
  ASSERT_EQ(points.size(), 3);
  EXPECT_EQ(points[0].previous_run, 3);
  EXPECT_EQ(points[0].run, 4);
  EXPECT_NEAR(points[0].ratio.value_or(0), 1.5, 1e-9);
  EXPECT_EQ(points[0].verdict, Verdict::kRegressed);
  EXPECT_EQ(points[1].verdict, Verdict::kImproved);
  EXPECT_EQ(points[2].ratio, std::nullopt);
}

TEST_F(HistoryTest, TheTrendOfASweepIsOfItsTimesAndNotOfItsMemory) {
  for (const double seconds : {1.0, 2.0}) {
    add_measured(nightly(), [seconds](const PlannedTask& /*task*/) {
      return std::vector<Measurement>{{"j", "wall_time", seconds}, {"j", "max_rss", 1000, "B"}};
    });
  }
  EXPECT_NEAR(read_sweep_cards({{database}}).at(0).trend.at(1), 2, 1e-9);
}

}  // namespace sweepd
