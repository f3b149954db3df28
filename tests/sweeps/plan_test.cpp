#include "sweeps/plan/plan.hpp"

#include <set>

#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

RunSpec spec_with(int configs, int repeat, std::uint64_t seed = 7) {
  RunSpec spec;
  spec.jobs = {{.name = "j", .cells = {{}}}};
  spec.repeat = repeat;
  spec.baseline = "a";
  spec.seed = seed;
  for (int index = 0; index < configs; ++index)
    spec.configs.push_back({.name = std::string(1, static_cast<char>('a' + index))});
  return spec;
}

std::string order_of(const std::vector<PlannedTask>& tasks) {
  std::string order;
  for (const PlannedTask& task : tasks) order += task.config;
  return order;
}

}  // namespace

TEST(Plan, ASingleRoundRunsInConfigOrderAndThenThePlanIsDone) {
  EXPECT_EQ(order_of(plan_next_batch(spec_with(4, 1), {})), "abcd");
  EXPECT_THAT(plan_next_batch(spec_with(4, 1), {.tasks_planned = 4}), IsEmpty());
}

TEST(Plan, EveryConfigTakesEveryPositionAndFollowsEveryOtherEquallyOften) {
  for (int configs = 2; configs <= 7; ++configs) {
    const std::string order = order_of(plan_next_batch(spec_with(configs, 2 * configs), {}));
    std::map<std::string, int> counts;
    for (std::size_t at = 0; at < order.size(); ++at) {
      const std::size_t position = at % static_cast<std::size_t>(configs);
      ++counts[order[at] + std::to_string(position)];
      if (position > 0) ++counts[order.substr(at - 1, 2)];
    }
    for (const auto& [what, count] : counts) EXPECT_EQ(count, 2) << what << " in " << order;
  }
}

TEST(Plan, TheSeedDecidesTheOrder) {
  std::set<std::string> orders;
  for (const std::uint64_t seed : {1, 1, 2})
    orders.insert(order_of(plan_next_batch(spec_with(8, 2, seed), {})));
  EXPECT_EQ(orders.size(), 2);
}

TEST(Plan, EachBlockFitsTheCacheAndHasTheBaseline) {
  std::map<int, std::set<std::string>> blocks;
  for (const PlannedTask& task : plan_next_batch(spec_with(6, 3), {.environments_that_fit = 3}))
    blocks[task.block].insert(task.config);
  EXPECT_EQ(blocks, (decltype(blocks){{1, {"a", "b", "c"}}, {2, {"a", "d", "e"}}, {3, {"a", "f"}}}));
}

}  // namespace sweepd
