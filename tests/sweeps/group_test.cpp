#include "sweeps/plan/group.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(Group, HoldsAllConfigsAndTheCellsThatShareAService) {
  RunSpec spec = spec_of({"a", "b"});
  JobSpec& job = spec.jobs.front();
  job.cells = {{{{"model", "s"}, {"rate", "1"}}},
               {{{"model", "l"}, {"rate", "1"}}},
               {{{"model", "s"}, {"rate", "2"}}}};
  const auto are_together = [&](const PlannedTask& other) {
    return group_key(spec, {"a", "j", 0}) == group_key(spec, other);
  };
  EXPECT_TRUE(are_together({"b", "j", 0}));
  EXPECT_FALSE(are_together({"a", "j", 0, 2}));
  EXPECT_FALSE(are_together({"a", "j", 2}));
  EXPECT_EQ(cells_in_group(job, 0), std::vector<std::size_t>{0});

  job.service = {.restart_on = {"model"}};
  EXPECT_TRUE(are_together({"b", "j", 2}));
  EXPECT_FALSE(are_together({"a", "j", 1}));
  EXPECT_EQ(cells_in_group(job, 0), (std::vector<std::size_t>{0, 2}));
}

TEST(Group, ASuccessRunsAgainUnlessItsPartnersComeToItsPlace) {
  EXPECT_FALSE(must_run_again(TaskState::kSucceeded, "GPU-0", "GPU-0"));
  EXPECT_TRUE(must_run_again(TaskState::kSucceeded, "GPU-0", "GPU-1"));
  EXPECT_TRUE(must_run_again(TaskState::kSucceeded, "", std::nullopt));
  EXPECT_FALSE(must_run_again(TaskState::kFailed, "GPU-0", "GPU-1"));
}

TEST(Group, ARunGivesWayBetweenGroupsIfItHasMoreToDo) {
  EXPECT_FALSE(may_begin_group(true, false));
  EXPECT_TRUE(
      is_time_to_give_way({.must_give_way = true, .has_queued_tasks = true, .is_between_groups = true}));
  EXPECT_FALSE(is_time_to_give_way({.must_give_way = true, .has_queued_tasks = true}));
  EXPECT_FALSE(is_time_to_give_way({.must_give_way = true, .is_between_groups = true}));
  EXPECT_FALSE(is_time_to_give_way({.has_queued_tasks = true, .is_between_groups = true}));
}

TEST(Group, ASearchKeepsItsPlaceAndGivesWayOnlyBetweenBatches) {
  RunStanding search{.must_give_way = true, .needs_one_host = true, .is_between_groups = true};
  EXPECT_TRUE(is_time_to_give_way(search));
  search.has_queued_tasks = true;
  EXPECT_FALSE(is_time_to_give_way(search));
  EXPECT_TRUE(may_begin_group(true, true));
  EXPECT_TRUE(must_stay_in_place(true, false));
  EXPECT_FALSE(must_stay_in_place(true, true));
}

TEST(Group, DamageSpoilsAnAttemptThatWasNotAloneAndEndsRunningSideBySide) {
  EXPECT_TRUE(disturbance_by_damage(false));
  EXPECT_FALSE(disturbance_by_damage(true));
  EXPECT_EQ(most_groups_at_once(8, false), 8);
  EXPECT_EQ(most_groups_at_once(8, true), 1);
}

}  // namespace sweepd
