#include "daemon/execute/attempt_rules.hpp"

#include "daemon/queue/run_viewer.hpp"
#include "envmgr/cache_window.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Verdicts, TheExitStatusComesBeforeTheOutput) {
  EXPECT_EQ(judge_attempt(ExitRecord(), "", false).state, TaskState::kSucceeded);
  EXPECT_EQ(judge_attempt(ExitRecord(), "empty", false).state, TaskState::kBadOutput);
  const AttemptResult failed =
      judge_attempt(ExitRecord{.ending = Ending::kFailed, .reason = "exit 1"}, "empty", false);
  EXPECT_EQ(failed.reason, "exit 1");
  EXPECT_THAT(failed.warnings, ElementsAre("empty"));
}

TEST(Verdicts, AFullDiskLosesOnlyAnAttemptThatItSpoilt) {
  EXPECT_EQ(judge_attempt(ExitRecord{.disk_full = true}, "cut off", false).state, TaskState::kLost);
  EXPECT_EQ(judge_attempt(ExitRecord{.disk_full = true}, "", false).state, TaskState::kSucceeded);
}

TEST(Verdicts, LossesAndFailuresHaveSeparateBudgets) {
  EXPECT_TRUE(should_run_again({.failures = 5, .losses = 2}, {}, {TaskState::kLost}, 0));
  EXPECT_FALSE(should_run_again({.losses = 3}, {.retries = 9}, {TaskState::kLost}, 0));
  EXPECT_TRUE(should_run_again({.losses = 3}, {.retries = 1}, {TaskState::kTimedOut}, 0));
  EXPECT_FALSE(should_run_again({}, {.retries = 1}, {TaskState::kCancelled}, 0));
  const AttemptResult disturbed{.state = TaskState::kFailed, .disturbances = {"hot"}};
  EXPECT_TRUE(should_run_again({.disturbed = 1}, {}, disturbed, 2));
  EXPECT_FALSE(should_run_again({.disturbed = 2}, {.retries = 9}, disturbed, 2));
}

TEST(CacheWindow, SharedPartsCountOnce) {
  CacheWindow window(150);
  window.add({.key = "a", .parts = {{"torch", 100}, {"a", 10}}});
  EXPECT_EQ(window.room(1000), 0);
  window.add({.key = "b", .parts = {{"torch", 100}, {"b", 10}}});
  EXPECT_EQ(window.room(1000), 3);
  EXPECT_EQ(window.room(25), 2);
}

}  // namespace sweepd
