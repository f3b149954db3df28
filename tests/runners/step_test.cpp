#include "runners/step.hpp"

#include "base/json.hpp"
#include "runners/exports.hpp"
#include "runners/local/host_lock.hpp"
#include "runners/step_log.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Recovery, EachThingThatCanBeFoundHasOneAnswer) {
  EXPECT_EQ(plan_recovery({.supervisor_alive = true}, true), Recovery::kAdopt);
  EXPECT_EQ(plan_recovery({.started = true, .record = ExitRecord()}, false), Recovery::kCollect);
  EXPECT_EQ(plan_recovery({.started = true}, true), Recovery::kMarkLost);
  EXPECT_EQ(plan_recovery({}, true), Recovery::kLaunchAgain);
  EXPECT_EQ(plan_recovery({}, false), Recovery::kMarkLost);
}

TEST(Recovery, ARecordWithFewerOrMoreKeysStillLoads) {
  const auto record =
      parse_json(R"({"version": 1, "ending": "failed", "exit_code": 3, "later": 1})").get<ExitRecord>();
  EXPECT_EQ(record.ending, Ending::kFailed);
  EXPECT_EQ(record.exit_code, 3);
}

TEST(Exports, AnExtendedPathIsCarriedOverToAnotherPath) {
  Variables variables{{"PATH", "/mine"}, {"GONE", "x"}, {"N", "5"}};
  apply_exports(exports_between({{"PATH", "/bin"}, {"GONE", "y"}, {"N", "1"}},
                                {{"PATH", "/cuda/bin:/bin"}, {"N", "12"}, {"SHLVL", "2"}}),
                variables);
  EXPECT_EQ(variables, (Variables{{"PATH", "/cuda/bin:/mine"}, {"N", "12"}}));
}

TEST(StepLog, AFollowerThatKeepsUpSeesEverything) {
  const TempFolder folder;
  LogWriter writer(folder / "", 1024);
  std::mt19937 random(6);
  Bytes offset = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const std::string text = random_text(random, "abc\n", 200);
    writer.write(text);
    std::string seen;
    for (LogChunk chunk; !(chunk = read_log(folder / "", offset, 64)).data.empty();
         offset = chunk.next_offset)
      seen += chunk.data;
    ASSERT_EQ(seen, text);
  }
}

TEST(HostLock, AClaimOutlivesItsDaemonAndBarsOnlyOthers) {
  const TempFolder folder;
  HostLock ours("ours");
  HostLock theirs("theirs");
  ASSERT_TRUE(ours.try_acquire(folder / "lock"));
  Fd claim = ours.claim();
  ours.release();
  EXPECT_FALSE(theirs.try_acquire(folder / "lock"));
  EXPECT_TRUE(HostLock("ours").try_acquire(folder / "lock"));
  claim = {};
  EXPECT_TRUE(theirs.try_acquire(folder / "lock"));
}

}  // namespace sweepd
