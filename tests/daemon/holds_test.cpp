#include "daemon/api/gpu_hold.hpp"
#include "daemon/run/clearance.hpp"
#include "tests/support/wired_daemon.hpp"

namespace sweepd {

using Clearance = WiredDaemon;

TEST(Hold, ItsSentenceSaysWhatTheQueueWaitsFor) {
  EXPECT_EQ(sentence_of(Hold{HoldKind::kDisk, "x"}), "low disk space: x");
  EXPECT_EQ(sentence_of(Hold{HoldKind::kHostLock, "x"}), "waiting for the host lock: x");
  EXPECT_EQ(sentence_of(hold_for(GpuObstacle{GpuTrouble::kForeignProcess, "x"})),
            "waiting for a foreign process to leave the GPU: x");
  EXPECT_EQ(sentence_of(hold_for(GpuObstacle{GpuTrouble::kBusy, "x"})), "waiting for the GPU to be idle: x");
  EXPECT_EQ(sentence_of(hold_for(GpuObstacle{GpuTrouble::kFault, "x"})), "host fault: x");
  EXPECT_EQ(sentence_of(hold_for(std::nullopt)), std::nullopt);
}

TEST_F(Clearance, APauseShowsAtOnceButAnotherHoldComesFirst) {
  store.runs.set_pause(Pause{0, "by me"});
  EXPECT_EQ(daemon.viewer.pause().held, "paused: by me");
  daemon.holds.set(Hold{HoldKind::kDisk, "full"});
  EXPECT_EQ(daemon.viewer.pause().held, "low disk space: full");
}

TEST_F(Clearance, ResumingLiftsOnlyAPause) {
  daemon.holds.set(Hold{HoldKind::kHostFault, "paused"});
  daemon.scheduler.resume();
  EXPECT_TRUE(daemon.holds.is(HoldKind::kHostFault));
}

TEST_F(Clearance, APauseGivesBackTheHostAndDoubtsTheCache) {
  RunContext context = start_run();
  context.tuning.emplace();
  ASSERT_FALSE(daemon.supervisors.claim_host());
  store.runs.set_pause(Pause{0, "by me"});
  bool was_lock_free = false;
  when([&] { return daemon.holds.is(HoldKind::kPaused); },
       [&] {
         was_lock_free = HostLock("another").try_acquire(folder / "lock");
         daemon.scheduler.resume();
       });
  EXPECT_TRUE(finish(await_clearance(context, {})));
  EXPECT_TRUE(was_lock_free);
  EXPECT_FALSE(context.tuning);
  EXPECT_GT(daemon.caches.generation(), 0);
  EXPECT_FALSE(daemon.holds.shown());
}

TEST_F(Clearance, AnotherDaemonsLockHoldsTheQueueUntilItIsReleased) {
  RunContext context = start_run();
  HostLock other("another");
  ASSERT_TRUE(other.try_acquire(folder / "lock"));
  when([&] { return daemon.holds.is(HoldKind::kHostLock); },
       [&] {
         other.release();
         daemon.changed.notify();
       });
  EXPECT_TRUE(finish(await_clearance(context, {})));
  EXPECT_FALSE(other.try_acquire(folder / "lock"));
}

TEST_F(Clearance, ACancelEndsTheWait) {
  RunContext context = start_run();
  store.runs.set_pause(Pause{0, "by me"});
  when([&] { return daemon.holds.is(HoldKind::kPaused); },
       [&] { daemon.loop.start(daemon.queue.cancel(context.run)); });
  EXPECT_FALSE(finish(await_clearance(context, {})));
}

TEST_F(Clearance, ARunWhoseTimeIsSpentDoesNotPass) {
  spec.timeout = Seconds(0);
  RunContext context = start_run();
  EXPECT_FALSE(finish(await_clearance(context, {})));
}

Async<> note_chore(Strings& done, std::string name) {
  done.push_back(std::move(name));
  co_return;
}

TEST_F(Clearance, ChoresGoFirstUnlessTheyNeedACacheThatIsInUse) {
  RunContext context = start_run();
  Strings done;
  daemon.caches.spare_while([] { return true; });
  daemon.chores.add({[&] { return note_chore(done, "gc"); }, false});
  daemon.chores.add({[&] { return note_chore(done, "upload"); }, true});
  EXPECT_TRUE(finish(await_clearance(context, {})));
  EXPECT_EQ(done, Strings{"upload"});
  EXPECT_EQ(daemon.caches.generation(), 0);
  EXPECT_FALSE(finish(is_clear_to_start(context)));
}

TEST_F(Clearance, AChoreThatTouchesTheCachePutsEnvironmentsInDoubt) {
  RunContext context = start_run();
  Strings done;
  daemon.chores.add({[&] { return note_chore(done, "gc"); }, false});
  EXPECT_TRUE(finish(await_clearance(context, {})));
  EXPECT_EQ(daemon.caches.generation(), 1);
  EXPECT_TRUE(finish(is_clear_to_start(context)));
}

}  // namespace sweepd
