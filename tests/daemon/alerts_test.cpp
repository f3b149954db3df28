#include "daemon/alerts/findings.hpp"
#include "daemon/alerts/judge.hpp"
#include "results/trend/line_judge.hpp"
#include "tests/support/stored_runs.hpp"

namespace sweepd {

class AlertsTest : public StoredRuns {
 protected:
  /// Stores the alerts, as the daemon would.
  std::vector<Alert> judge(RunId run) {
    std::vector<Alert> alerts = judge_run({{database}, run}).alerts;
    store.runs.mark_judged(run, 1);
    for (Alert& alert : alerts) {
      if (std::optional<Alert> known = store.alerts.find(alert.id)) {
        update_alert(*known, alert, run);
        alert = *known;
      }
      store.alerts.save(alert);
    }
    return alerts;
  }

  /// Of x, which went from 1 to 2, and is to be confirmed and then bisected.
  static Alert doubled() {
    Alert alert{.raised_by = 5, .inquiries = {Inquiry::kCommits, Inquiry::kPackages}};
    alert.series.push_back({{"j", "", "x", "", "time"}, "{}", "s", 1, 2});
    return alert;
  }

  static ComparisonView measured_again(Verdict verdict, double before, double after) {
    ComparisonView view;
    for (const char* name : names_of(Verdict())) view.counts[name] = name == name_of(verdict) ? 1 : 0;
    ComparisonRow& row = view.comparisons.emplace_back();
    row.job = "j";
    row.benchmark = "x";
    row.metric = "time";
    row.verdict = verdict;
    row.baseline_value = before;
    row.value = after;
    row.ratio = after / before;
    return view;
  }
};

TEST_F(AlertsTest, AStepIsAlertedOnceAndRecovers) {
  add_runs(nightly(), {1, 1, 1});
  const std::vector<Alert> raised = judge(add_run(nightly(), 1.5));
  ASSERT_EQ(raised.size(), 1);
  EXPECT_EQ(raised[0].last_good_run, 3);
  EXPECT_EQ(raised[0].first_run, 4);
  EXPECT_NEAR(raised[0].series.at(0).ratio().value_or(0), 1.5, 1e-9);
  EXPECT_TRUE(judge(add_run(nightly(), 1.5)).empty());
  EXPECT_EQ(judge(add_run(nightly(), 1)).at(0).state, AlertState::kRecovered);
}

TEST_F(AlertsTest, RunsOfOtherLinesMoveNoLevelAndRaiseNothing) {
  add_runs(nightly(), {1, 1, 1});
  EXPECT_TRUE(judge(add_run(pull_request(), 2)).empty());
  EXPECT_TRUE(judge(add_run(adjusted(), 2)).empty());
  add_runs(nightly("quick"), {0.5, 0.5, 0.5});
  EXPECT_TRUE(judge(add_run(nightly(), 1)).empty());
}

TEST_F(AlertsTest, AnOldRunIsNotJudgedOnceALaterOneHasBeen) {
  add_runs(nightly(), {1, 1, 1});
  const RunId old = add_run(nightly(), 2);
  judge(add_run(nightly(), 1));
  EXPECT_TRUE(judge(old).empty());
}

TEST_F(AlertsTest, ABenchmarkThatVanishesIsAlertedUnlessItsRunWasImported) {
  const auto only_y = [](const PlannedTask& task) { return std::vector<Measurement>{timed("y", 1, task)}; };
  add_run(nightly());
  const AlertedSeries gone = judge(add_measured(nightly(), only_y)).at(0).series.at(0);
  EXPECT_EQ(gone.benchmark, "x");
  EXPECT_EQ(gone.value, std::nullopt);

  RunSpec imported = nightly("files");
  imported.purpose.kind = ImportSpec();
  add_run(imported);
  EXPECT_TRUE(judge(add_measured(imported, only_y)).empty());
}

TEST_F(AlertsTest, AConfirmationThatShowsASmallerStepConfirmsThatOne) {
  Alert alert = doubled();
  take_confirmation(alert, measured_again(Verdict::kRegressed, 1, 1.2));
  EXPECT_EQ(alert.state, AlertState::kConfirmed);
  EXPECT_EQ(alert.series[0].value, 1.2);
  EXPECT_EQ(threshold_of(alert), 10);
}

TEST_F(AlertsTest, BuildsThatDoNotDifferEndTheAlertAndItsInquiries) {
  Alert alert = doubled();
  take_confirmation(alert, measured_again(Verdict::kUnchanged, 1, 1));
  EXPECT_EQ(alert.state, AlertState::kNotReproduced);
  EXPECT_TRUE(alert.inquiries.empty());
  EXPECT_EQ(alert.series[0].recovered_in, 6);
}

TEST_F(AlertsTest, ANoisyConfirmationLeavesItOpen) {
  Alert alert = doubled();
  take_confirmation(alert, measured_again(Verdict::kInconclusive, 1, 1.3));
  EXPECT_EQ(alert.state, AlertState::kOpen);
  EXPECT_THAT(alert.news.back(), HasSubstr("too noisy"));
}

TEST_F(AlertsTest, PackagesAreSearchedOnlyIfNoCommitExplainsTheStep) {
  for (const auto& [ratio, inquiries_left] : {std::pair(2.0, 1), std::pair(1.1, 2)}) {
    Alert alert = doubled();
    const Blame blame{.commit2 = "abc", .suspects = 1, .changes = {{{}, "x", "regressed", ratio}}};
    take_bisection(alert, {.outcome = SearchOutcome::kFound, .result = {blame}}, 7);
    EXPECT_EQ(alert.culprit_commit, "abc");
    EXPECT_EQ(std::ssize(alert.inquiries), inquiries_left);
  }
}

}  // namespace sweepd
