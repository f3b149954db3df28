#include "daemon/bisect/advance.hpp"
#include "daemon/bisect/bisection_text.hpp"
#include "sweeps/spec/derived_runs.hpp"
#include "tests/support/stored_runs.hpp"

namespace sweepd {

/// A search of 17 commits, whose launches the test makes.
class BisectionTest : public StoredRuns {
 protected:
  BisectionTest() {
    for (int number = 100; number <= 116; ++number) {
      Commit commit{.hash = std::to_string(number)};
      if (number > 100) commit.parents = {std::to_string(number - 1)};
      search.history.push_back(commit);
    }
  }

  /// From that commit on, x takes half as long again.
  BisectionResult bisect(const std::string& first_slow) {
    RunSpec spec = bisection_of(nightly(), search);
    const RunId run = store.runs.add({}, spec);
    const auto launcher = [&](const PlannedTask& task) {
      return std::vector<Measurement>{timed("x", task.config >= first_slow ? 1.5 : 1, task)};
    };
    BisectionRow row;
    for (;;) {
      const BisectionReply reply = advance_bisection({{database}, run});
      if (reply.next.empty()) return parse_json(reply.result).get<BisectionResult>();
      for (const Probe& probe : reply.next) {
        row.probes.push_back(probe);
        launch(run, spec, plan_launch(spec, probe.point, static_cast<int>(row.probes.size())), launcher);
      }
      store.bisections.save(run, row);
    }
  }

  BisectSpec search{.start = "100", .end = "116", .threshold = 7, .direction = Direction::kIncrease};
};

TEST_F(BisectionTest, StoredLaunchesLeadToTheCommit) {
  const BisectionResult result = bisect("111");
  ASSERT_EQ(result.outcome, SearchOutcome::kFound);
  EXPECT_EQ(result.result.at(0).commit1, "110");
  EXPECT_THAT(bisection_answer(result), HasSubstr("Commit 111"));
  EXPECT_NEAR(result.result.at(0).changes.at(0).ratio.value_or(0), 1.5, 0.01);
}

TEST_F(BisectionTest, EndsThatDoNotDifferBlameNobody) {
  const BisectionResult result = bisect("999");
  EXPECT_EQ(result.outcome, SearchOutcome::kNoChange);
  EXPECT_TRUE(result.result.empty());
}

TEST_F(BisectionTest, ASpentBudgetEndsItAsInconclusive) {
  search.max_runs = 4;
  const BisectionResult result = bisect("111");
  EXPECT_EQ(result.outcome, SearchOutcome::kInconclusive);
  EXPECT_THAT(result.reason, HasSubstr("budget of 4 launches"));
  EXPECT_LE(result.runs, 4);
}

}  // namespace sweepd
