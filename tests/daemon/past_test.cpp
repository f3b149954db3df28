#include "daemon/analysis/past.hpp"
#include "tests/support/stored_runs.hpp"

namespace sweepd {

class PastTest : public StoredRuns {
 protected:
  Past past(RunId run, std::size_t most = 100) { return past_of(store, store.runs.get(run), most); }
};

TEST_F(PastTest, APullRequestIsComparedWithMainAndNobodyWithIt) {
  const RunId main = add_run(nightly());
  add_run(pull_request());
  const RunId second_push = add_run(pull_request());
  const RunId next = add_run(nightly());
  EXPECT_EQ(past(second_push).baseline, main);
  EXPECT_FALSE(past(second_push).is_of_own_line);
  EXPECT_EQ(past(next).baseline, main);
  EXPECT_EQ(ids_of(past(next).runs), std::vector{main});
}

TEST_F(PastTest, ABranchStartsFromMainAndThenHasItsOwnPast) {
  const RunId main = add_run(nightly());
  const RunId first = add_run(nightly("release"));
  add_run(nightly("other"));
  const RunId second = add_run(nightly("release"));
  EXPECT_EQ(past(first).baseline, main);
  EXPECT_FALSE(past(first).is_of_own_line);
  EXPECT_EQ(past(second).baseline, first);
  EXPECT_TRUE(past(second).is_of_own_line);
  EXPECT_EQ(past(add_run(nightly("master"))).baseline, main);
}

TEST_F(PastTest, WithoutAMainLineItIsTheLastRunThatWasNoPullRequest) {
  add_run(nightly("develop"));
  const RunId last = add_run(adjusted());
  add_run(pull_request());
  EXPECT_EQ(past(add_run(pull_request())).baseline, last);
  EXPECT_EQ(past(add_run(adjusted())).baseline, last);
}

TEST_F(PastTest, PullRequestsAloneGiveNoPast) {
  add_run(pull_request());
  const Past found = past(add_run(pull_request()));
  EXPECT_EQ(found.baseline, std::nullopt);
  EXPECT_TRUE(found.runs.empty());
}

TEST_F(PastTest, AFailedRunIsPartOfThePastButNoBaseline) {
  const RunId good = add_run(nightly());
  const RunId failed = add_run(nightly(), 1, RunState::kFailed);
  add_run(nightly(), 1, RunState::kCancelled);
  const RunId run = add_run(nightly());
  EXPECT_EQ(past(run).baseline, good);
  EXPECT_EQ(ids_of(past(run).runs), (std::vector{good, failed}));
  EXPECT_EQ(ids_of(past(run, 1).runs), std::vector{failed});
  EXPECT_EQ(past(run, 1).baseline, good);
}

TEST_F(PastTest, OnlyRunsOfOneConfigHaveABaselineOrAreOne) {
  const RunId only_one = add_run(adjusted());
  add_run(spec_of({"a", "b"}));
  EXPECT_EQ(past(add_run(spec_of({"a", "b"}))).baseline, std::nullopt);
  EXPECT_EQ(past(add_run(adjusted())).baseline, only_one);
}

TEST_F(PastTest, ARunWhoseMeasurementsAreGoneIsNoBaseline) {
  const RunId kept = add_run(nightly());
  store.measurements.clear_run(add_run(nightly()));
  EXPECT_EQ(past(add_run(nightly())).baseline, kept);
}

}  // namespace sweepd
