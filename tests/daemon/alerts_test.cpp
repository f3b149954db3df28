#include "daemon/alerts/alert_events.hpp"
#include "daemon/alerts/budget.hpp"
#include "daemon/alerts/findings.hpp"
#include "daemon/alerts/judge.hpp"
#include "results/trend/line_judge.hpp"
#include "tests/support/stored_runs.hpp"

namespace sweepd {

class AlertsTest : public StoredRuns {
 protected:
  /// Stores the alerts, as the daemon would where nothing can be confirmed.
  std::vector<Alert> judge(RunId run) {
    std::vector<Alert> alerts = judge_run({{database}, run}).alerts;
    store.runs.mark_judged(run, 1);
    std::erase_if(alerts, [](const Alert& alert) { return alert.id == 0 && !alert.has_lasted; });
    for (Alert& alert : alerts) {
      if (std::optional<Alert> known = store.alerts.find(alert.id)) {
        update_alert(*known, alert, run);
        alert = *known;
      } else {
        leave_unconfirmed(alert, "");
      }
      store.alerts.save(alert);
    }
    return alerts;
  }

  /// Of x, which went from 1 to 2, and is to be confirmed and then bisected.
  static Alert doubled() {
    Alert alert{.state = AlertState::kSuspected,
                .raised_by = 5,
                .inquiries = {Inquiry::kCommits, Inquiry::kPackages}};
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
  EXPECT_TRUE(judge(add_run(nightly(), 1.5)).empty());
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
  add_run(nightly(), 2);
  const RunId old = add_run(nightly(), 2);
  judge(add_run(nightly(), 1));
  EXPECT_TRUE(judge(old).empty());
}

TEST_F(AlertsTest, ABenchmarkThatVanishesIsAlertedUnlessItsRunWasImported) {
  const auto only_y = [](const PlannedTask& task) { return std::vector<Measurement>{timed("y", 1, task)}; };
  add_run(nightly());
  EXPECT_TRUE(judge(add_measured(nightly(), only_y)).empty());
  const AlertedSeries gone = judge(add_measured(nightly(), only_y)).at(0).series.at(0);
  EXPECT_EQ(gone.benchmark, "x");
  EXPECT_EQ(gone.value, std::nullopt);

  RunSpec imported = nightly("files");
  imported.purpose.kind = ImportSpec();
  add_run(imported);
  add_measured(imported, only_y);
  EXPECT_TRUE(judge(add_measured(imported, only_y)).empty());
}

TEST_F(AlertsTest, AConfirmationThatShowsASmallerStepConfirmsThatOne) {
  Alert alert = doubled();
  take_confirmation(alert, measured_again(Verdict::kRegressed, 1, 1.2));
  EXPECT_EQ(alert.state, AlertState::kConfirmed);
  EXPECT_EQ(alert.series[0].value, 1.2);
  EXPECT_EQ(threshold_of(alert), 10);
}

TEST_F(AlertsTest, OnlyAStepThatHasLastedIsToldWhenItIsNotConfirmed) {
  using enum AlertState;
  for (const auto& [verdict, has_lasted, state] : {std::tuple(Verdict::kUnchanged, false, kDismissed),
                                                   std::tuple(Verdict::kUnchanged, true, kNotReproduced),
                                                   std::tuple(Verdict::kInconclusive, false, kUnsettled),
                                                   std::tuple(Verdict::kInconclusive, true, kOpen)}) {
    Alert alert = doubled();
    alert.has_lasted = has_lasted;
    const Alert before = alert;
    take_confirmation(alert, measured_again(verdict, 1, verdict == Verdict::kUnchanged ? 1 : 1.3));
    EXPECT_EQ(alert.state, state);
    EXPECT_EQ(alert.inquiries.empty(), state != kOpen);
    EXPECT_EQ(event_between(before, alert).has_value(), has_lasted);
  }
}

TEST_F(AlertsTest, AnAccidentBesideARealStepIsNoPartOfItsAlert) {
  Alert alert = doubled();
  alert.series.push_back(alert.series[0]);
  alert.series[1].benchmark = "y";
  ComparisonView view = measured_again(Verdict::kRegressed, 1, 2);
  view.comparisons.push_back(measured_again(Verdict::kUnchanged, 1, 1).comparisons[0]);
  view.comparisons[1].benchmark = "y";
  const std::vector<Alert> others = take_confirmation(alert, view);
  EXPECT_EQ(alert.series.size(), 1);
  EXPECT_EQ(others.at(0).state, AlertState::kDismissed);
  EXPECT_EQ(others.at(0).series.at(0).benchmark, "y");
}

TEST_F(AlertsTest, ABenchmarkThatWasMendedWhileItsConfirmationWaitedIsNoAlert) {
  Alert alert = doubled();
  alert.series.push_back(alert.series[0]);
  alert.series[0].recovered_in = 6;
  alert.series[1].benchmark = "y";
  ComparisonView view = measured_again(Verdict::kRegressed, 1, 2);
  view.comparisons.push_back(measured_again(Verdict::kUnchanged, 1, 1).comparisons[0]);
  view.comparisons[1].benchmark = "y";
  EXPECT_THAT(take_confirmation(alert, view), IsEmpty());
  EXPECT_EQ(alert.state, AlertState::kDismissed);
}

TEST_F(AlertsTest, ALossIsToldHoweverLongItsConfirmationWaited) {
  add_runs(nightly(), {1, 1, 1, 1});
  Alert suspicion = judge_run({{database}, add_run(nightly(), 2)}).alerts.at(0);
  store.alerts.save(suspicion);
  for (int night = 0; night < 12; ++night) EXPECT_THAT(judge(add_run(nightly(), 2)), IsEmpty());
  leave_unconfirmed(suspicion, "");
  store.alerts.save(suspicion);
  EXPECT_EQ(judge(add_run(nightly(), 2)).at(0).first_run, 5);
  EXPECT_THAT(judge(add_run(nightly(), 2)), IsEmpty());
}

TEST_F(AlertsTest, AStepAmongOldCommitsIsToldOnlyIfANightHasSeenTheLevelBeforeIt) {
  for (const bool has_night_before : {false, true}) {
    RunSpec night = nightly();
    night.sweep = has_night_before ? "watched" : "new";
    RunSpec old = night;
    old.origin.fills_history = true;
    add_runs(has_night_before ? night : old, {1, 1, 1, 1});
    add_runs(old, std::vector<double>(12, 2));
    EXPECT_EQ(judge(add_run(night, 2)).size(), has_night_before ? 1 : 0);
  }
}

TEST(NightsOfRuns, ALaterRunFollowsThemAllThoughSomeOfOlderCommitsCameAfterIt) {
  const std::vector<std::int64_t> runs{2, 9, 10, 4};
  EXPECT_EQ(NightsOfRuns(runs).of(6), 4);
  EXPECT_EQ(NightsOfRuns(runs).of(3), 1);
  EXPECT_EQ(NightsOfRuns(runs).of(1), 0);
}

TEST_F(AlertsTest, AStepOfTheHostIsToldOnceThoughItsBenchmarksLastOnDifferentNights) {
  Alert known = doubled();
  known.state = AlertState::kNotReproduced;
  Alert later = known;
  later.first_run = 9;
  EXPECT_FALSE(join_step_of_host(later, known));
  later.first_run = known.first_run;
  EXPECT_TRUE(join_step_of_host(later, known));
  EXPECT_EQ(known.series.size(), 2);
  EXPECT_FALSE(later.is_told());
}

TEST_F(AlertsTest, TheBudgetGoesToTheLargestStepsThatFit) {
  EXPECT_EQ(budget_after(Seconds(60)), Seconds(600));
  EXPECT_EQ(budget_after(Seconds(7200)), Seconds(3600));
  const auto step = [](const char* job, double value) { return AlertedSeries{{job}, "{}", "s", 1, value}; };
  Alert first{.series = {step("huge", 9), step("a", 2), step("b", 1.1)}};
  Alert second{.series = {step("c", 1.5)}};
  Alert third{.series = {step("d", 1.2)}};
  share_budget({&first, &second, &third}, Seconds(600),
               [](const std::string& /*config*/, const SeriesKey& key) {
                 return Seconds(key.job == "huge" ? 900 : 250);
               });
  ASSERT_EQ(first.series.size(), 1);
  EXPECT_EQ(first.series[0].job, "a");
  EXPECT_NEAR((first.budget + second.budget).count(), 600, 1e-6);
  EXPECT_EQ(third.budget, Seconds(0));
}

TEST_F(AlertsTest, SuspicionsTakeNoNumberAndAreInNoList) {
  add_runs(nightly(), {1, 1, 1, 1, 1});
  Alert suspicion = doubled();
  store.alerts.save(suspicion);
  Alert alert{.raised_by = 5};
  store.alerts.save(alert);
  EXPECT_EQ(alert.number, 1);
  EXPECT_EQ(store.alerts.list(WhichAlerts::kTold).size(), 1);
}

TEST_F(AlertsTest, ARunOfAnOlderCommitStandsAheadOfTheLaterOnes) {
  add_runs(nightly(), {1, 1, 1, 1, 1, 1});
  store.runs.place_ahead_of(4, store.runs.get(2));
  store.runs.place_ahead_of(5, store.runs.get(2));
  store.runs.place_ahead_of(6, store.runs.get(5));
  EXPECT_THAT(ids_of(store.runs.of_sweep(store.runs.get(1).sweep_identity(), 9)),
              ElementsAre(1, 4, 6, 5, 2, 3));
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
