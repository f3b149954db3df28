#include "base/mounts.hpp"
#include "daemon/slurm/allocation_rules.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

BatchTraces job_that_is(const char* state) { return {.job = SlurmJob{.id = 7, .state = state}}; }

TEST(Slurm, AJobIsTakenAsUnsubmittedOnlyIfNothingSaysOtherwise) {
  EXPECT_EQ(fate_of({}, {}, true, 0), Fate::kNeverSubmitted);
  EXPECT_EQ(fate_of({}, {}, false, 0), Fate::kOut);
  EXPECT_EQ(fate_of({}, {.is_being_submitted = true}, true, 0), Fate::kOut);
  EXPECT_EQ(fate_of({}, {.status = NodeStatus()}, true, 0), Fate::kOver);
  EXPECT_EQ(fate_of({.job_id = 7}, {}, true, 0), Fate::kOver);
}

TEST(Slurm, ACompletedJobWaitsForFilesThatAreSlowToShow) {
  BatchTraces traces = job_that_is("COMPLETED");
  EXPECT_EQ(fate_of({}, traces, true, 0), Fate::kAwaitingFiles);
  traces.status = {.finished = 2, .is_done = true};
  EXPECT_EQ(fate_of({}, traces, true, 1), Fate::kAwaitingFiles);
  EXPECT_EQ(fate_of({}, traces, true, 2), Fate::kOver);
  EXPECT_EQ(fate_of({}, job_that_is("NODE_FAIL"), true, 0), Fate::kOver);
  EXPECT_EQ(fate_of({}, job_that_is("A_STATE_OF_A_LATER_SLURM"), true, 0), Fate::kOut);
}

TEST(Slurm, KnowsAFullQueueAndAJobThatAnotherClusterTook) {
  EXPECT_TRUE(
      is_passing_slurm_error("sbatch: error: Batch job submission failed: MaxJobCount limit reached"));
  EXPECT_TRUE((SlurmJob{.state = "REVOKED"}.has_ended()));
}

TEST(Slurm, TheInnermostMountDecidesWhetherAFolderIsRemote) {
  const char* mounts =
      "1 0 8:1 / / rw - ext4 /dev/sda rw\n"
      "2 1 0:5 / /my\\040home rw shared:1 - nfs4 server:/ rw\n"
      "3 2 8:2 / /my\\040home/local rw - xfs /dev/sdb rw\n";
  EXPECT_EQ(network_file_system_of("/my home/state", mounts), "nfs4");
  EXPECT_EQ(network_file_system_of("/my home/local", mounts), "");
  EXPECT_EQ(network_file_system_of("/my homes", mounts), "");
}

}  // namespace
}  // namespace sweepd
