#include "daemon/analysis/compare_runs.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/compare/rankings.hpp"
#include "tests/support/stored_runs.hpp"

namespace sweepd {

class CompareTest : public StoredRuns {
 protected:
  ComparisonView compare(RunId run, bool with_past = true) {
    CompareRuns request{{database}, run};
    request.with_past = with_past;
    return compare_runs(request);
  }
  static RunSpec repeated(RunSpec spec, int rounds) {
    spec.repeat = rounds;
    return spec;
  }
  /// In the config "b", x takes twice as long.
  static std::vector<Measurement> slower_x(const PlannedTask& task) {
    return {timed("x", task.config == "b" ? 2 : 1, task), timed("y", 1, task)};
  }
};

TEST_F(CompareTest, TheWorstRowComesFirstAndFailsTheGate) {
  const ComparisonView view = compare(add_measured(repeated(spec_of({"a", "b"}), 6), slower_x));
  ASSERT_EQ(view.comparisons.size(), 2);
  EXPECT_EQ(view.comparisons[0].benchmark, "x");
  EXPECT_NEAR(view.comparisons[0].ratio.value_or(0), 2, 0.01);
  EXPECT_EQ(summarise_comparison(view), "Against a: 1 regressed, 1 unchanged.");
  EXPECT_EQ(gate_line(view.gate), "Failed: x regressed against a (2.00x).");
}

TEST_F(CompareTest, APullRequestFailsTheGateOnEveryPush) {
  add_run(repeated(nightly(), 6), 1);
  for (int push = 0; push < 2; ++push)
    EXPECT_EQ(compare(add_run(repeated(pull_request(), 6), 2)).gate.state, GateState::kFailed);
  const ComparisonView of_main = compare(add_run(repeated(nightly(), 6), 1));
  EXPECT_EQ(of_main.comparisons.at(0).verdict, Verdict::kUnchanged);
  EXPECT_EQ(of_main.gate.state, GateState::kPassed);
}

TEST_F(CompareTest, AnOpenAlertFailsTheGateOfItsLineFromItsFirstRunOn) {
  add_runs(nightly(), {1, 1, 1});
  Alert alert{.first_run = 2, .raised_by = 2};
  store.alerts.save(alert);
  EXPECT_NE(compare(1).gate.state, GateState::kFailed);
  EXPECT_EQ(compare(3).gate.alerts, std::vector{alert.number});
  EXPECT_EQ(compare(3).gate.state, GateState::kFailed);
  EXPECT_NE(compare(3, false).gate.state, GateState::kFailed);
  EXPECT_NE(compare(add_run(pull_request())).gate.state, GateState::kFailed);
  alert.state = AlertState::kAcknowledged;
  store.alerts.save(alert);
  EXPECT_NE(compare(3).gate.state, GateState::kFailed);
}

TEST_F(CompareTest, ANightIsUndecidedOnlyByALargeSuspicionAndNeverFailsByItself) {
  add_runs(nightly(), {1, 1.01});
  EXPECT_EQ(compare(2).gate.state, GateState::kNoBaseline);
  EXPECT_EQ(compare(add_run(nightly(), 0.99)).gate.state, GateState::kNoBaseline);
  add_runs(nightly(), {1, 1.01, 0.99, 1, 1.005});
  EXPECT_EQ(compare(add_run(nightly(), 1.07)).gate.state, GateState::kPassed);
  add_run(nightly());
  for (int night = 0; night < 3; ++night)
    EXPECT_EQ(compare(add_run(nightly(), 1.13)).gate.state, GateState::kUndecided);
}

TEST_F(CompareTest, ALargeLossInALinesFirstNightsIsNoPass) {
  add_run(nightly());
  EXPECT_EQ(compare(add_run(nightly(), 2)).gate.state, GateState::kUndecided);
}

TEST_F(CompareTest, AChangeIsJudgedAgainstMainsLevelWithItsNoiseBetweenNights) {
  add_runs(repeated(nightly(), 6), {1, 1.01, 0.99, 1, 1.012, 0.99, 1, 1.005, 0.985});
  const ComparisonView noise = compare(add_run(repeated(pull_request(), 6), 1.015));
  EXPECT_EQ(noise.gate.state, GateState::kPassed);
  EXPECT_NEAR(noise.comparisons.at(0).ratio.value_or(0), 1.015, 0.001);
  EXPECT_EQ(compare(add_run(pull_request(), 1.08)).gate.state, GateState::kFailed);
  for (int push = 0; push < 4; ++push)
    EXPECT_EQ(compare(add_run(nightly("slow"), 1.3)).gate.state, GateState::kFailed);
}

TEST_F(CompareTest, AChangeIsNotBlamedForWhatMainLostLastNight) {
  add_runs(nightly(), {1, 1.01, 0.99, 1, 1.012, 0.99, 1.5});
  EXPECT_EQ(compare(add_run(pull_request(), 1.5)).gate.state, GateState::kUndecided);
  Alert alert{.config = "default", .first_run = 7, .raised_by = add_run(nightly(), 1.5)};
  alert.series.push_back({compare(7).comparisons.at(0).key(), "{}", "s", 1, 1.5});
  store.alerts.save(alert);
  EXPECT_EQ(compare(add_run(pull_request(), 1.5)).gate.state, GateState::kPassed);
}

TEST_F(CompareTest, AChangeThatUndoesWhatMainGainedLastNightDoesNotPass) {
  add_runs(nightly(), {1, 1.01, 0.99, 1, 1.012, 0.99, 0.5});
  EXPECT_EQ(compare(add_run(pull_request(), 1)).gate.state, GateState::kUndecided);
  EXPECT_EQ(compare(add_run(pull_request(), 0.5)).gate.state, GateState::kPassed);
  EXPECT_THAT(compare(add_run(nightly(), 1)).gate.summary, HasSubstr("2.00x against the runs before"));
}

TEST_F(CompareTest, ALevelThatWandersWidelyRulesNothingOutForAChange) {
  add_runs(nightly(), {1, 1.2, 0.85, 1.1, 0.9, 1.15, 0.8, 1});
  const GateView gate = compare(add_run(pull_request())).gate;
  EXPECT_EQ(gate.state, GateState::kUndecided);
  EXPECT_THAT(gate.summary, HasSubstr("noise between nights"));
}

TEST_F(CompareTest, TooFewRoundsNameTheRemedyThatSuitsTheRun) {
  RunSpec spec = repeated(spec_of({"a", "b"}), 2);
  EXPECT_THAT(compare(add_measured(spec, slower_x)).too_few_rounds.value_or(""),
              HasSubstr("set 'repeat: 4'"));
  spec.purpose.kind = AbSpec();
  EXPECT_THAT(compare(add_measured(spec, slower_x)).too_few_rounds.value_or(""),
              HasSubstr("give --rounds 4"));
}

TEST_F(CompareTest, AConfirmationComparesOnlyItsAlertsBenchmarks) {
  RunSpec spec = repeated(spec_of({"a", "b"}), 6);
  spec.purpose = {ConfirmSpec{{{"j", "", "y", "", "time"}}}, 3};
  const ComparisonView view = compare(add_measured(spec, slower_x));
  ASSERT_EQ(view.comparisons.size(), 1);
  EXPECT_EQ(view.comparisons[0].benchmark, "y");
  EXPECT_EQ(view.gate.state, GateState::kPassed);
}

TEST_F(CompareTest, ConfigsAreRankedForEachBenchmark) {
  const RunId run = add_measured(repeated(spec_of({"b", "a"}), 6), slower_x);
  const std::vector<RankedEntry> entries = rank_settings({{database}, run, "config"}).rankings.at(0).entries;
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(entries[0].value.get<std::string>(), "a");
  EXPECT_EQ(entries[1].rank, Rank::kWorse);
  EXPECT_THAT(error_of([&] { rank_settings({{database}, run, "size"}); }), HasSubstr("does not vary 'size'"));
}

}  // namespace sweepd
