#include "daemon/core/events.hpp"
#include "daemon/run/planner.hpp"
#include "tests/support/wired_daemon.hpp"

namespace sweepd {

TEST(Events, ReachOnlyTheListenersOfTheirTypeInOrder) {
  Events events;
  std::string heard;
  events.on<RunEnded>([&](const RunEnded& event) { heard += formatted("a{}", event.run); });
  events.on<RunRetried>([&](const RunRetried& /*event*/) { heard += "retried"; });
  events.on<RunEnded>([&](const RunEnded& event) { heard += formatted("b{}", event.run); });
  events.emit(RunEnded{7});
  EXPECT_EQ(heard, "a7b7");
}

TEST(Events, OneListenersErrorNeedNotKeepTheEventFromTheRest) {
  Events events;
  std::string heard;
  events.on<RunEnded>([](const RunEnded& /*event*/) { fail(Fault::kFailure, "broken"); });
  events.on<RunEnded>([&](const RunEnded& /*event*/) { heard += ", ended"; });
  EXPECT_EQ(error_of([&] { events.emit(RunEnded()); }), "broken");
  events.emit_to_all(RunEnded(), [&](const Error& error) { heard += error.what(); });
  EXPECT_EQ(heard, "broken, ended");
}

/// Notes its name for each batch that it has.
class CountingPlanner : public Planner {
 public:
  CountingPlanner(char name, int& batches, std::string& planned)
      : name_(name), batches_(batches), planned_(planned) {}

  Async<bool> plan_more() override {
    if (batches_ == 0) co_return false;
    --batches_;
    planned_ += name_;
    co_return true;
  }
  [[nodiscard]] bool may_be_cut_short() const override { return name_ == 'a'; }
  [[nodiscard]] bool needs_one_host() const override { return name_ == 'a'; }

 private:
  char name_;
  int& batches_;
  std::string& planned_;
};

using Planning = WiredDaemon;

TEST_F(Planning, PlannersTakeTurnsUntilNoneHasMore) {
  std::string planned;
  int of_a = 0;
  int of_b = 2;
  Planners planners;
  planners.add(nullptr);
  EXPECT_FALSE(planners.may_be_cut_short());
  planners.add(std::make_unique<CountingPlanner>('a', of_a, planned));
  EXPECT_TRUE(planners.may_be_cut_short());
  planners.add(std::make_unique<CountingPlanner>('b', of_b, planned));
  EXPECT_FALSE(planners.may_be_cut_short());
  EXPECT_TRUE(planners.needs_one_host());

  const auto plan_all = [&]() -> Async<bool> {
    co_await planners.plan_more();
    of_a = 1;
    for (bool has_more = true; has_more;) has_more = co_await planners.plan_more();
    co_return true;
  };
  finish(plan_all());
  EXPECT_EQ(planned, "bab");
}

}  // namespace sweepd
