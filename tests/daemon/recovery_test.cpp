#include "daemon/run/steps.hpp"
#include "tests/support/wired_daemon.hpp"

namespace sweepd {

class Adoption : public WiredDaemon {
 protected:
  StepEnd adopt(std::vector<StepTraces> found) {
    launcher.script = std::move(found);
    return finish(await_step(context, step));
  }

  RunContext context = start_run();
  StepRow step = new_step(context, StepKind::kAttempt, "a j");
  const StepTraces alive{.supervisor_alive = true, .started = true};
};

TEST_F(Adoption, ALivingStepIsWaitedForAndNotStartedAgain) {
  const StepEnd end = adopt({alive, alive, {.started = true, .record = ExitRecord{.exit_code = 0}}});
  EXPECT_EQ(end.record.value_or(ExitRecord()).exit_code, 0);
  EXPECT_EQ(launcher.launches + launcher.stops + launcher.sweeps, 0);
  EXPECT_TRUE(context.in_flight->empty());
}

TEST_F(Adoption, AStepWhoseSupervisorDiedIsLostAndItsRemainsAreEnded) {
  const StepEnd end = adopt({alive, {.started = true}});
  EXPECT_TRUE(end.started && !end.record);
  EXPECT_GT(launcher.sweeps, 0);
}

TEST_F(Adoption, AStepThatNeverBeganCostsNoAttempt) { EXPECT_FALSE(adopt({{}}).started); }

TEST_F(Adoption, AfterARebootAStepWithoutTracesMayHaveBegun) {
  step.boot_id = "an earlier boot";
  EXPECT_TRUE(adopt({{}}).started);
}

TEST_F(Adoption, AStepThatAShutdownStoppedIsLost) {
  EXPECT_FALSE(adopt({{.started = true, .record = ExitRecord{.ending = Ending::kStopped}}}).record);
}

TEST_F(Adoption, ACancelIsPassedOn) {
  cancel(context.run.id);
  EXPECT_TRUE(adopt({alive, {.started = true, .record = ExitRecord{.ending = Ending::kStopped}}}).record);
  EXPECT_EQ(launcher.stops, 1);
}

TEST_F(Adoption, SecretsAreKeptOutOfTheReason) {
  context.hide(secrets_in(Variables{{"DB_PASSWORD", "hunter2hunter2"}}));
  const StepEnd end = adopt(
      {{.started = true, .record = ExitRecord{.ending = Ending::kFailed, .reason = "said hunter2hunter2"}}});
  EXPECT_EQ(end.record.value_or(ExitRecord()).reason, "said ***");
}

TEST_F(Adoption, AForcedCancelLeavesNoGrace) {
  cancel(context.run.id, true);
  EXPECT_TRUE(adopt({alive, {.started = true, .record = ExitRecord{.ending = Ending::kStopped}}}).record);
  EXPECT_EQ(std::pair(launcher.hurries, launcher.stops), std::pair(1, 0));
}

TEST_F(Adoption, ASupervisorThatOutlivesItsDeadlineIsKilled) {
  context.deadlines[step.id] = Seconds(0);
  EXPECT_FALSE(adopt({alive}).record);
  EXPECT_THAT(store.runs.warnings(context.run.id, 9),
              testing::ElementsAre(testing::HasSubstr("did not end in time")));
}

}  // namespace sweepd
