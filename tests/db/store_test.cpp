#include "db/store.hpp"

#include "db/migrations.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

class StoreTest : public testing::Test {
 protected:
  StoreTest() { store.tasks.add(run, spec, plan_next_batch(spec, {})); }

  StepId begin_attempt() {
    const StepId step = store.steps.add({.run = run});
    store.tasks.begin_attempt(step, store.tasks.next(run).value().id, std::nullopt);
    return step;
  }
  std::size_t visible() { return store.measurements.page(run, {}, false, 100).size(); }

  TempFolder folder;
  Store store{folder / "db"};
  RunSpec spec = spec_of({"a", "b"});
  RunId run = store.runs.add({}, spec);
};

TEST_F(StoreTest, MeasurementsShowWithTheEndOfTheirAttemptAndReplaceTheLast) {
  const StepId first = begin_attempt();
  store.measurements.add(first, {{"x"}, {"y"}});
  EXPECT_EQ(visible(), 0);
  store.tasks.finish_attempt(first, 1, {.state = TaskState::kFailed}, true);
  EXPECT_EQ(visible(), 2);
  const StepId second = begin_attempt();
  store.measurements.add(second, {{"x"}});
  store.tasks.finish_attempt(second, 1, {.state = TaskState::kSucceeded}, false);
  EXPECT_EQ(visible(), 1);
}

TEST_F(StoreTest, TheCountOfDoneTasksFollowsEveryChange) {
  store.tasks.finish_attempt(begin_attempt(), 1, {.state = TaskState::kSucceeded}, false);
  store.tasks.end_queued(run, std::nullopt, TaskState::kSkipped, "");
  EXPECT_EQ(store.runs.get(run).tasks_done, 2);
  store.tasks.requeue_unsuccessful(run);
  EXPECT_EQ(store.runs.get(run).tasks_done, 1);
}

TEST_F(StoreTest, AGroupThatHasBegunIsOpenInAllTheCellsThatShareItsService) {
  JobSpec& job = spec.jobs.front();
  job.cells = {{{{"model", "s", "1"}, {"rate", "1", "1"}}},
               {{{"model", "l", "2"}, {"rate", "1", "1"}}},
               {{{"model", "s", "1"}, {"rate", "2", "2"}}}};
  run = store.runs.add({.request_id = "served"}, spec);
  store.tasks.add(run, spec, plan_next_batch(spec, {}));
  EXPECT_EQ(store.tasks.count_in_open_groups(run, spec), 0);
  begin_attempt();
  EXPECT_EQ(store.tasks.count_in_open_groups(run, spec), 1);
  EXPECT_EQ(store.tasks.next_in_open_group(run, spec).value_or(TaskRow()).plan.config, "b");
  job.service = {.restart_on = {"model"}};
  EXPECT_EQ(store.tasks.count_in_open_groups(run, spec), 3);
}

TEST_F(StoreTest, AFailedTransactionLeavesNothing) {
  const auto change = [&] {
    begin_attempt();
    fail(Fault::kFailure, "stop");
  };
  EXPECT_EQ(error_of([&] { store.transact(change); }), "stop");
  EXPECT_THAT(store.steps.open_steps(run), IsEmpty());
}

TEST(Database, AStoredRuleThatReplacedTheMainMetricsGoesOnDoingSo) {
  const TempFolder folder;
  Store(folder / "db").runs.add({.request_id = "r"}, spec_of({"a"}));
  Database(folder / "db")
      .execute_script(R"(DROP TABLE left_out; DROP TABLE notices; DROP INDEX alerts_by_number;
      ALTER TABLE alerts DROP number; ALTER TABLE summaries DROP launches; ALTER TABLE summaries DROP given;
      ALTER TABLE runs DROP commit_hash; ALTER TABLE runs DROP ahead_of; ALTER TABLE runs DROP places_ahead;
      ALTER TABLE runs DROP fills_history; DROP TABLE answer_lists; DROP TABLE judged_answers;
      DROP TABLE accepted_answers; ALTER TABLE attempts DROP answers_hash; ALTER TABLE attempts DROP goals;
      DROP TABLE ledgers; DROP INDEX runs_by_token; ALTER TABLE alerts DROP ledger; ALTER TABLE runs DROP ledger;
      ALTER TABLE runs DROP token; ALTER TABLE runs DROP presence; ALTER TABLE runs DROP history_problem;
      ALTER TABLE tasks DROP is_fresh; PRAGMA user_version = 5;
      UPDATE run_specs SET spec = json_set(spec, '$.jobs', json('[
        {"name": "replacing", "metrics": [{"pattern": "p99", "main": true}]},
        {"name": "removing", "metrics": [{"pattern": "p99", "main": false, "unit": "ms"}]}]')))");
  const RunSpec spec = Store(folder / "db").runs.spec(1);
  EXPECT_EQ(rule_for(spec.job("replacing").rules.metrics, "b", "p99").main, true);
  EXPECT_EQ(rule_for(spec.job("replacing").rules.metrics, "b", "median").main, false);
  EXPECT_EQ(rule_for(spec.job("removing").rules.metrics, "b", "p99").unit, "ms");
  EXPECT_EQ(rule_for(spec.job("removing").rules.metrics, "b", "median").main, std::nullopt);
}

TEST(Database, IsDurableAndRefusesAnotherProgramsFile) {
  const TempFolder folder;
  {
    Database db(folder / "db");
    EXPECT_EQ(db.find_integer("PRAGMA synchronous"), 2);
    EXPECT_EQ(db.find_integer("PRAGMA user_version"), latest_schema_version());
    db.execute_script("PRAGMA user_version = 0");
  }
  EXPECT_THAT(error_of([&] { Database(folder / "db"); }), HasSubstr("not a sweepd database"));
}

}  // namespace sweepd
