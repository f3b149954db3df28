#include "tests/support/wired_daemon.hpp"

namespace sweepd {

using Queue = WiredDaemon;

TEST(Scheduler, PausesGrowAfterAFaultButAFullDiskIsLookedAtSoon) {
  const Error fault(Fault::kFailure, "broken");
  const Error full(Fault::kNoSpace, "full");
  EXPECT_EQ(after_fault(fault, Seconds(0)).pause, Seconds(0.25));
  EXPECT_EQ(after_fault(fault, Seconds(4)).pause, Seconds(8));
  EXPECT_EQ(after_fault(fault, Seconds(50)).pause, Seconds(60));
  EXPECT_EQ(after_fault(full, Seconds(50)).pause, Seconds(2));
  EXPECT_EQ(after_fault(fault, Seconds(0)).hold, (Hold{HoldKind::kHostFault, "broken"}));
  EXPECT_EQ(after_fault(full, Seconds(0)).hold, (Hold{HoldKind::kDisk, "full"}));
}

TEST(Turns, GoRoundTheUsersAndNoUserGetsAll) {
  Turns turns(3);
  std::string order;
  std::list<Turns::Ticket> tickets;
  for (const char user : std::string("aaaabbc"))
    tickets.emplace_back(turns, user, [&order, user] { order += user; });
  EXPECT_EQ(order, "aab");
  while (!tickets.empty()) tickets.erase(std::ranges::find_if(tickets, &Turns::Ticket::has_turn));
  EXPECT_EQ(order, "aabcaab");
}

TEST_F(Queue, ALowPriorityThatHasWaitedGetsItsTurnAndKeepsItForAsLong) {
  const RunId low = submit({{"priority", "low"}}).id;
  const RunId normal = submit().id;
  Database clock(daemon.host.layout.database());
  const auto let_pass = [&](int hours) {
    clock.execute("UPDATE runs SET submitted_at = submitted_at - ?1, started_at = started_at - ?1",
                  {hours * 3600});
  };
  EXPECT_THAT(ids_of(store.runs.queue(9)), ElementsAre(normal, low));
  let_pass(2);
  EXPECT_THAT(ids_of(store.runs.queue(9)), ElementsAre(low, normal));
  store.runs.mark_running(low);
  let_pass(1);
  EXPECT_FALSE(store.runs.is_outranked(store.runs.get(low)));
  let_pass(2);
  EXPECT_TRUE(store.runs.is_outranked(store.runs.get(low)));
  store.runs.requeue(low, own_identity(), "retry");
  EXPECT_THAT(ids_of(store.runs.queue(9)), ElementsAre(normal, low));
}

TEST_F(Queue, ARunThatGivesWayHasItsPriorityAgainOnceAnotherHasEnded) {
  const RunId high = submit({{"priority", "high"}}).id;
  const RunId first = submit().id;
  const RunId second = submit().id;
  store.runs.move_to_back(high);
  EXPECT_THAT(ids_of(store.runs.queue(9)), ElementsAre(first, second, high));
  EXPECT_FALSE(store.runs.is_outranked(store.runs.get(first)));
  EXPECT_EQ(store.runs.get(high).priority, Priority::kHigh);
  daemon.queue.end(first, "");
  EXPECT_THAT(ids_of(store.runs.queue(9)), ElementsAre(high, second));
}

TEST_F(Queue, ARepeatedRequestQueuesNothingAndSaysNothing) {
  const RunId first = submit({{"request_id", "r"}}).id;
  const RunView again = submit({{"request_id", "r"}});
  EXPECT_EQ(again.id, first);
  EXPECT_EQ(again.notices.value_or(Strings()), Strings());
}

TEST_F(Queue, ARepeatedKeyGivesTheSameRunWithANotice) {
  const RunId first = submit({{"key", "k"}}).id;
  const RunView again = submit({{"key", "k"}});
  EXPECT_EQ(again.id, first);
  EXPECT_EQ(again.notices.value_or(Strings()).size(), 1);
}

TEST_F(Queue, ANewcomerReplacesTheRunOfItsGroupThatWaits) {
  const RunId running = submit({{"group", "g"}}).id;
  store.runs.mark_running(running);
  const RunId waiting = submit({{"group", "g"}}).id;
  const RunId unrelated = submit({{"group", "h"}}).id;
  submit({{"group", "G"}});
  EXPECT_EQ(store.runs.get(waiting).state, RunState::kCancelled);
  EXPECT_FALSE(store.runs.get(running).cancel_requested);
  EXPECT_EQ(store.runs.get(unrelated).state, RunState::kQueued);
}

TEST_F(Queue, ARunningRunIsOnlyAskedToStop) {
  const RunId running = submit({{"group", "g"}}).id;
  store.runs.mark_running(running);
  submit({{"group", "g"}, {"cancel_in_progress", true}});
  EXPECT_TRUE(store.runs.get(running).cancel_requested);
  EXPECT_EQ(store.runs.get(running).state, RunState::kRunning);
}

TEST_F(Queue, ARunThatEndsLosesItsSecrets) {
  const RunId id = submit().id;
  ASSERT_TRUE(is_present(daemon.host.layout.secrets(id)));
  cancel(id);
  EXPECT_FALSE(is_present(daemon.host.layout.secrets(id)));
  EXPECT_EQ(daemon.viewer.overview(id).count_tasks_in(TaskState::kCancelled), 2);
}

TEST_F(Queue, NothingIsQueuedIfAFeatureRefuses) {
  daemon.events.on<RunRequested>([](const RunRequested& /*event*/) { fail(Fault::kInput, "no"); });
  EXPECT_THROW(submit(), Error);
  EXPECT_TRUE(store.runs.queue(1).empty());
}

class Concluded : public RunDescriber {
 public:
  std::optional<RunFindings> findings_of(const RunRow& /*run*/) override {
    return RunFindings{.is_final = true};
  }
};

TEST_F(Queue, FailedTasksFailARunUnlessItIsASearchThatConcluded) {
  const RunContext context = start_run();
  store.tasks.end_queued(context.run.id, std::nullopt, TaskState::kEnvFailed, "no");
  EXPECT_EQ(daemon.viewer.state_at_end(context.run.id), RunState::kFailed);
  daemon.describers.add<Concluded>();
  EXPECT_EQ(daemon.viewer.state_at_end(context.run.id), RunState::kSucceeded);
}

TEST_F(Queue, ATimeoutAfterTheLastTaskDoesNotFailTheRun) {
  const RunContext context = start_run();
  store.tasks.end_queued(context.run.id, std::nullopt, TaskState::kSucceeded, "");
  context.abandon(TaskState::kSkipped, "late");
  EXPECT_EQ(store.runs.get(context.run.id).reason, "");
}

TEST_F(Queue, EachRunShowsOnlyItsOwnStep) {
  RunContext busy = start_run();
  const RunContext other = start_run();
  daemon.active.add(busy);
  daemon.active.add(other);
  (*busy.in_flight)[7] = {.id = 7, .title = "a j"};
  EXPECT_EQ(daemon.viewer.progress(busy.run).activity, "a j");
  EXPECT_EQ(daemon.viewer.progress(other.run).activity, std::nullopt);
}

}  // namespace sweepd
