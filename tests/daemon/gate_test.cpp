// What the gate says of stored runs.

#include "daemon/analysis/compare_runs.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "tests/support/stored_runs.hpp"

namespace sweepd {

class GateTest : public StoredRuns {
 protected:
  /// Gets whether it is the candidate, and a factor that differs a little from round to round.
  using Writer = std::function<Files(bool is_candidate, double jitter, const PlannedTask& task)>;

  ComparisonView compare(const Writer& writer, RunState state = RunState::kSucceeded) {
    last_run = add_written(spec, [&](const PlannedTask& task) {
      return writer(task.config == "b", 1 + 1e-4 * task.round, task);
    });
    store.runs.finish(last_run, state, "");
    return compare_runs({{database}, last_run});
  }
  static Files records(const std::vector<Json>& all) { return {{"r.json", dump_json(all)}}; }
  static Json record(const std::string& benchmark, const Json& value) {
    return {{"benchmark", benchmark}, {"value", value}};
  }
  /// `parse` scatters by about 10%.
  static Files noisy(bool /*is_candidate*/, double jitter, const PlannedTask& task) {
    return records({record("parse", 1.001 + 0.0611 * task.round), record("dump", jitter)});
  }
  static Files serving(double jitter, double p99, double median = 40) {
    return {{"r.json", served({{"median_ttft_ms", median * jitter},
                               {"p99_ttft_ms", p99 * jitter},
                               {"output_throughput", 500 * jitter}})}};
  }
  static Strings unjudged(const ComparisonView& view) {
    Strings lines;
    for (const UnjudgedView& one : view.gate.unjudged) lines.push_back(one.benchmark + ": " + one.why);
    return lines;
  }

  RunSpec spec = [] {
    RunSpec made = spec_of({"a", "b"});
    made.repeat = 6;
    return made;
  }();
  RunId last_run = 0;
};

TEST_F(GateTest, APassSaysWhatItRulesOutAndListsWhatImproved) {
  const GateView gate = compare([](bool is_candidate, double jitter, const PlannedTask& /*task*/) {
                          return records({record("x", jitter * (is_candidate ? 1.004 : 1)),
                                          record("y", jitter * (is_candidate ? 1 : 2))});
                        }).gate;
  EXPECT_EQ(gate_line(gate), "Passed: Nothing is more than 0.5% worse than in a, and 1 figure improved.");
  EXPECT_NEAR(gate.rules_out.value_or(0), 0.0043, 0.0003);
  ASSERT_EQ(gate.changes.size(), 1);
  EXPECT_EQ(gate.changes[0].benchmark, "y");
}

TEST_F(GateTest, NoiseLeavesItUndecidedAndTheMaxLossThatItNamesDoesPass) {
  const ComparisonView view = compare(noisy);
  EXPECT_EQ(view.gate.state, GateState::kUndecided);
  EXPECT_THAT(unjudged(view), ElementsAre("parse: too noisy to rule out 10%"));
  EXPECT_THAT(view.gate.summary, HasSubstr("parse may be up to 11% slower; 6 rounds could not tell."));
  EXPECT_THAT(view.gate.summary, HasSubstr("--max-loss 11%"));
  CompareRuns again{{database}, last_run};
  again.max_loss = view.gate.passing_max_loss;
  EXPECT_EQ(compare_runs(again).gate.state, GateState::kPassed);
  again.max_loss = view.gate.passing_max_loss.value_or(0) - 0.01;
  EXPECT_EQ(compare_runs(again).gate.state, GateState::kUndecided);
}

TEST_F(GateTest, MaxLossComesFromTheJobOrTheSweepOrTwiceMinEffect) {
  spec.jobs[0].rules.metrics = {{.pattern = "par*", .max_loss = 0.5}};
  EXPECT_EQ(compare(noisy).gate.state, GateState::kPassed);
  EXPECT_THAT(compare(noisy).notes, IsEmpty());
  spec.jobs[0].rules.metrics.clear();
  spec.min_effect = 0.15;
  EXPECT_EQ(compare(noisy).max_loss, 0.3);
  spec.max_loss = 0.2;
  EXPECT_EQ(compare(noisy).max_loss, 0.2);
}

TEST_F(GateTest, TooFewRoundsAreNoPass) {
  spec.repeat = 3;
  const GateView gate = compare(noisy).gate;
  EXPECT_EQ(gate.state, GateState::kUndecided);
  EXPECT_THAT(gate.summary, HasSubstr("set 'repeat: 4'"));
  EXPECT_EQ(gate.passing_max_loss, std::nullopt);
}

TEST_F(GateTest, AFigureThatNeitherSideOrOnlyTheCandidateGaveIsNoPass) {
  const Writer broken = [](bool /*is_candidate*/, double jitter, const PlannedTask& /*task*/) {
    return records({record("x", jitter), record("y", "NaN")});
  };
  EXPECT_THAT(unjudged(compare(broken)), ElementsAre(testing::StartsWith("y: ")));
  EXPECT_EQ(compare(broken).gate.state, GateState::kUndecided);
  const Writer on_the_side = [](bool /*is_candidate*/, double jitter, const PlannedTask& /*task*/) {
    return records({record("x", jitter), {{"benchmark", "y"}, {"metric", "energy"}, {"value", "NaN"}}});
  };
  EXPECT_EQ(compare(on_the_side).gate.state, GateState::kUndecided);
  spec.jobs[0].rules.metrics = {{.pattern = "energy", .main = false}};
  EXPECT_EQ(compare(on_the_side).gate.state, GateState::kPassed);

  const GateView gate = compare([](bool is_candidate, double jitter, const PlannedTask& /*task*/) {
                          return is_candidate ? records({record("x", jitter), record("new", jitter)})
                                              : records({record("x", jitter)});
                        }).gate;
  EXPECT_EQ(gate.state, GateState::kUndecided);
  EXPECT_THAT(gate.summary, HasSubstr("--allow-undecided"));
}

TEST_F(GateTest, ARunThatHasNotEndedOrLeftAJobOutIsNoPass) {
  const Writer quiet = [](bool /*is_candidate*/, double jitter, const PlannedTask& /*task*/) {
    return records({record("x", jitter)});
  };
  EXPECT_THAT(compare(quiet, RunState::kRunning).gate.summary, HasSubstr("has not ended"));

  const std::vector<PlannedTask> tasks = plan_next_batch(spec, {});
  spec.jobs.push_back({.name = "late", .cells = {{}}});
  const RunId run = store.runs.add({.request_id = "cut short"}, spec);
  launch(run, spec, tasks, [](const PlannedTask& task) { return std::vector{timed("x", 1, task)}; });
  store.runs.finish(run, RunState::kFailed, "");
  EXPECT_THAT(compare_runs({{database}, run}).gate.summary,
              HasSubstr("late was not judged (it was not run)"));
}

TEST_F(GateTest, APlainLossInATailRegresses) {
  const ComparisonView view = compare([](bool is_candidate, double jitter, const PlannedTask& /*task*/) {
    return serving(jitter, is_candidate ? 450 : 90);
  });
  EXPECT_EQ(gate_line(view.gate), "Failed: chat [request_rate=4] p99_ttft_ms regressed against a (5.00x).");
  EXPECT_FALSE(view.comparisons.at(0).main);
  EXPECT_EQ(view.comparisons.at(1).metric, "median_ttft_ms");
  EXPECT_EQ(view.comparisons.at(1).verdict, Verdict::kInconclusive);
}

TEST_F(GateTest, AColdLaunchDoesNotLetALossInATailPass) {
  const ComparisonView view = compare([](bool is_candidate, double jitter, const PlannedTask& task) {
    const double usual = is_candidate ? 450 : 90;
    return serving(jitter, task.round == 1 ? 720 : usual);
  });
  EXPECT_EQ(view.gate.state, GateState::kUndecided);
  EXPECT_THAT(view.gate.summary, HasSubstr("its p99_ttft_ms has moved by +400%); set 'repeat: 12'"));
}

TEST_F(GateTest, AJobThatPreparedOnceNeedNotRuleOutALoss) {
  spec.jobs.insert(spec.jobs.begin(), {.name = "first", .cells = {{}}});
  const auto gate_with = [&](const std::function<double(int)>& seconds) {
    const RunId run = add_measured(spec, [&](const PlannedTask& task) {
      if (task.job == "j") return std::vector{timed("x", 1, task)};
      return std::vector<Measurement>{
          {.benchmark = "first", .metric = "wall_time", .value = seconds(task.round)}};
    });
    return compare_runs({{database}, run}).gate.state;
  };
  EXPECT_EQ(gate_with([](int round) { return round == 1 ? 60 : 0.101 * round; }), GateState::kPassed);
  EXPECT_EQ(gate_with([](int round) { return 1.01 * round; }), GateState::kUndecided);
}

TEST_F(GateTest, ATailNeedNotBeClearedAndHasNoRowOtherwise) {
  const auto with_tails = [this](const std::function<double(bool, int)>& p99, double median = 40) {
    return compare([&](bool is_candidate, double jitter, const PlannedTask& task) {
      return serving(jitter, p99(is_candidate, task.round), is_candidate ? median : 40);
    });
  };
  const auto has_only_mains = [](const ComparisonView& view) {
    return std::ranges::all_of(view.comparisons, &ComparisonRow::main);
  };
  const ComparisonView wild = with_tails([](bool /*is_candidate*/, int round) { return 90 * round; });
  EXPECT_EQ(wild.gate.state, GateState::kPassed);
  EXPECT_EQ(wild.count(Verdict::kUnchanged), wild.comparisons.size());

  const ComparisonView moved =
      with_tails([](bool is_candidate, int /*round*/) { return is_candidate ? 95 : 90; });
  EXPECT_EQ(moved.gate.state, GateState::kPassed);
  EXPECT_THAT(moved.comparisons.at(0).note.value_or(""), HasSubstr("its p99_ttft_ms has moved by +6%"));

  const auto doubled = [](bool is_candidate, int /*round*/) { return is_candidate ? 180 : 90; };
  EXPECT_TRUE(has_only_mains(wild) && has_only_mains(moved) && has_only_mains(with_tails(doubled, 80)));
  spec.jobs[0].rules.metrics = {{.pattern = "p99_*", .main = false}};
  EXPECT_EQ(with_tails(doubled).gate.state, GateState::kPassed);
}

TEST_F(GateTest, FiguresThatAServicesCacheFlattersDoNotPass) {
  spec.repeat = 12;
  spec.jobs[0].service = ServiceSpec{"serve"};
  spec.jobs[0].cells = {{{{"rate", "1", "1"}}}, {{{"rate", "4", "4"}}}, {{{"rate", "16", "16"}}}};
  for (const double cold : {400, 20}) {
    std::set<std::string> started;
    const ComparisonView view = compare([&](bool /*is_candidate*/, double jitter, const PlannedTask& task) {
      const bool is_first = started.insert(service_title(spec, task)).second;
      return records({record("ttft", (is_first ? cold : 20) * jitter), record("tpot", jitter)});
    });
    EXPECT_EQ(view.gate.state, cold == 20 ? GateState::kPassed : GateState::kUndecided);
    EXPECT_EQ(view.gate.unjudged.size(), cold == 20 ? 0 : 3);
    EXPECT_EQ(contains(view.gate.summary, "'reset'"), cold != 20);
  }
}

}  // namespace sweepd
