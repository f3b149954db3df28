#include <gmock/gmock.h>

#include <random>

#include "base/text.hpp"
#include "daemon/slots/slot_board.hpp"
#include "results/stats/crowding.hpp"
#include "runners/gpu/smi/gpu_report.hpp"
#include "tests/support/simulated_sweep.hpp"

namespace sweepd {
namespace {

using testing::ElementsAre;

/// Two sockets of eight cores, with two threads each. A bridge links the cards 0 and 2, and another 1 and 3.
Hardware two_sockets() {
  Hardware hardware{
      .places = parse_topology(
          "\t\x1b[4mGPU0\tGPU1\tGPU2\tGPU3\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\x1b[0m\n"
          "GPU0\t X \tSYS\tNV4\tSYS\tPXB\t0-7,16-23\t0\t\tN/A\n"
          "GPU1\tSYS\t X \tSYS\tNV4\tSYS\t8-15,24-31\t1\t\tN/A\n"
          "GPU2\tNV4\tSYS\t X \tSYS\tNODE\t0-7,16-23\t0\t\tN/A\n"
          "GPU3\tSYS\tNV4\tSYS\t X \tSYS\t8-15,24-31\t1\t\tN/A\n"
          "NIC0\tPXB\tSYS\tNODE\tSYS\t X \n\nLegend:\n\n  X    = Self\n")};
  for (int card = 0; card < 4; ++card)
    hardware.gpus.gpus.push_back({card, std::to_string(card), std::to_string(card)});
  for (int core = 0; core < 16; ++core) hardware.cores.push_back({core, core + 16});
  return hardware;
}

Strings described_slots(const std::set<int>& sizes, Strings& warnings) {
  Strings described;
  for (const Slot& slot : divide_into_slots(two_sockets(), sizes, warnings))
    described.push_back(formatted("{} on {} @{}", slot.gpus.devices(), format_cpu_list(slot.placement.cpus),
                                  slot.placement.memory_node.value_or(-1)));
  return described;
}

struct SlotRun {
  explicit SlotRun(const std::vector<int>& sizes) {
    for (const int size : sizes) {
      spec.jobs.push_back(
          {.name = std::to_string(spec.jobs.size()), .cells = {Cell()}, .gpus_per_task = size});
      tasks.push_back({.plan = {"a", spec.jobs.back().name}});
    }
  }

  SlotBoard board(const std::vector<TaskRow>& earlier = {}) {
    for (const TaskRow& task : earlier) history.add_earlier(task);
    GroupFinder finder(spec);
    for (const TaskRow& task : tasks) finder.add(task);
    Strings warnings;
    return {spec, history, divide_into_slots(two_sockets(), spec.slot_sizes(), warnings),
            std::move(finder).take()};
  }

  SlotHistory history;
  RunSpec spec;
  std::vector<TaskRow> tasks;
};

std::vector<SlotBoard::Turn> take_turns(SlotBoard& board, Strings& names,
                                        const std::string& broken = "none") {
  const auto readiness = [&](const Slot& slot) {
    return slot.gpus.find(broken) == nullptr ? SlotBoard::Readiness::kReady : SlotBoard::Readiness::kOut;
  };
  std::vector<SlotBoard::Turn> turns;
  names.clear();
  while (const auto turn = board.take(readiness, [](const WaitingGroup& /*group*/) { return true; })) {
    turns.push_back(*turn);
    names.push_back(turn->group.first.job + " on " + board.slots()[turn->slot].gpus.devices());
  }
  return turns;
}

}  // namespace

TEST(Slots, LinkedCardsStayTogetherWithEquallyManyCoresNearThem) {
  Strings warnings;
  EXPECT_THAT(described_slots({2}, warnings), ElementsAre("0,2 on 1-7,17-23 @0", "1,3 on 8-14,24-30 @1"));
  EXPECT_THAT(described_slots({kAllGpus, 1, 2}, warnings),
              ElementsAre("0,1,2,3 on  @-1", "0 on 1-3,17-19 @0", "1 on 8-10,24-26 @1", "2 on 4-6,20-22 @0",
                          "3 on 11-13,27-29 @1", "0,2 on 1-6,17-22 @0", "1,3 on 8-13,24-29 @1"));
  EXPECT_THAT(warnings, ElementsAre());
  EXPECT_EQ(described_slots({3}, warnings).size(), 1);
  EXPECT_THAT(warnings, ElementsAre(testing::HasSubstr("leaves 1 of the 4 cards out")));
  EXPECT_THROW(described_slots({5}, warnings), Error);
}

TEST(Slots, CardsThatCrowdOneNodeLeaveNoCoresIdle) {
  Hardware hardware;
  for (const int node : {0, 0, 0, 1, 2, 2, 3, 3}) {
    const int card = static_cast<int>(hardware.places.size());
    hardware.gpus.gpus.push_back({card, std::to_string(card), std::to_string(card)});
    hardware.places[card] = {{}, parse_cpu_list(formatted("{}-{}", 24 * node, 24 * node + 23)).value(), node};
  }
  for (int core = 0; core < 96; ++core) hardware.cores.push_back({core});
  Strings warnings;
  CpuList used;
  std::vector<int> nodes;
  for (const Slot& slot : divide_into_slots(hardware, {1}, warnings)) {
    EXPECT_EQ(slot.placement.cpus.size(), 11);
    EXPECT_GE(11 - without(slot.placement.cpus, hardware.places[*slot.cards.begin()].near_cpus).size(), 7);
    used.insert(slot.placement.cpus.begin(), slot.placement.cpus.end());
    nodes.push_back(slot.placement.memory_node.value_or(-1));
  }
  EXPECT_EQ(used.size(), 88);
  EXPECT_THAT(nodes, ElementsAre(-1, -1, -1, 1, 2, 2, 3, 3));
}

TEST(Slots, NoSlotIsPinnedUnaskedToFewerThanTwoCpusForEachCard) {
  const auto cpus_of_first = [](int cores, int size) {
    Hardware hardware = two_sockets();
    hardware.cores.clear();
    for (int core = 0; core < cores; ++core) hardware.cores.push_back({core});
    Strings warnings;
    return format_cpu_list(divide_into_slots(hardware, {size}, warnings).front().placement.cpus);
  };
  EXPECT_EQ(cpus_of_first(9, 1), "1-2");
  EXPECT_EQ(cpus_of_first(8, 1), "0-1");
  EXPECT_EQ(cpus_of_first(7, 1), "");
  EXPECT_EQ(cpus_of_first(7, 4), "");

  Hardware on_a_node = two_sockets();
  on_a_node.cores = {{0}, {1}, {2}, {3}};
  on_a_node.placement = {{0, 1, 2, 3}, 0};
  Strings warnings;
  EXPECT_EQ(format_cpu_list(divide_into_slots(on_a_node, {1}, warnings).front().placement.cpus), "0-3");
}

TEST(Slots, AGroupThatHasBegunIsTakenFirstInARunOfAnySize) {
  SlotRun run({1});
  for (int round = 2; round <= 2 * SlotBoard::kLookAhead; ++round)
    run.tasks.push_back({.plan = {"a", "0", 0, round}});
  run.tasks.push_back(
      {.plan = {"b", "0", 0, 2 * SlotBoard::kLookAhead}, .state = TaskState::kSucceeded, .gpus = "2"});
  Strings names;
  SlotBoard board = run.board();
  const auto turns = take_turns(board, names);
  EXPECT_EQ(turns.at(2).group.begun_on, "2");
  EXPECT_EQ(turns.at(3).group.first.round, 3);
}

TEST(Slots, WideJobsGoFirstAndABrokenCardHoldsOnlyThem) {
  SlotRun run({1, 2, kAllGpus, 1});
  Strings names;
  SlotBoard board = run.board();
  const auto turns = take_turns(board, names);
  ASSERT_THAT(names, ElementsAre("2 on 0,1,2,3"));
  board.give_back(turns.front(), false);
  take_turns(board, names);
  EXPECT_THAT(names, ElementsAre("1 on 0,2", "0 on 1", "3 on 3"));
  SlotBoard hurt = run.board();
  take_turns(hurt, names, "0");
  EXPECT_THAT(names, ElementsAre("1 on 1,3", "0 on 2"));
}

TEST(Slots, TheLongestGoesFirstAndToTheCardThatItHad) {
  SlotRun run({1, 1, 1, 1, 1, 1});
  std::vector<TaskRow> earlier = run.tasks;
  for (std::size_t at = 0; at < earlier.size(); ++at) earlier[at].result.wall_time = static_cast<double>(at);
  Strings names;
  SlotBoard board = run.board(earlier);
  take_turns(board, names);
  EXPECT_THAT(names, ElementsAre("5 on 0", "4 on 1", "3 on 2", "2 on 3"));
  earlier[5].gpus = "2";
  SlotBoard sticky = run.board(earlier);
  take_turns(sticky, names);
  EXPECT_THAT(names, ElementsAre("4 on 0", "3 on 1", "5 on 2", "2 on 3"));
}

TEST(Slots, CardsOfDifferentSpeedsRaiseNoAlarmAndHideNoLoss) {
  constexpr int kSweeps = 200;
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.01);
  int alarms = 0;
  int found = 0;
  for (int seed = 0; seed < kSweeps; ++seed) {
    for (const double loss : {1.0, 1.05}) {
      std::map<std::pair<int, std::size_t>, double> cards;
      const SimulatedSweep sweep(
          {.least = 6, .benchmarks = 8, .jobs = 8, .spans_nodes = true}, seed,
          [&](std::size_t config, int round) {
            std::vector<double> values(8);
            for (std::size_t at = 0; at < values.size(); ++at)
              values[at] = cards.try_emplace({round, at}, random() % 2 == 0 ? 1 : 1.1).first->second *
                           noise(random) * (config == 1 && at == 0 ? loss : 1);
            return values;
          });
      alarms += static_cast<int>(loss == 1 && sweep.has_alarm());
      found += loss > 1 && sweep.rows[0].series == 0 && sweep.rows[0].verdict == Verdict::kRegressed ? 1 : 0;
    }
  }
  RecordProperty("alarms", alarms);
  RecordProperty("found", found);
  EXPECT_LE(alarms, kSweeps / 20);
  EXPECT_GE(found, kSweeps - kSweeps / 20);
}

TEST(Slots, CrowdingIsFoundOnlyWhereItIs) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.02);
  for (const double cost_of_neighbour : {0.0, 0.02}) {
    int warned = 0;
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<std::vector<Crowd>> cells(4);
      for (int at = 0; at < 24; ++at) {
        const auto busy = static_cast<double>(1 + random() % 8);
        cells[at % 4].push_back({busy, at % 4 + busy * cost_of_neighbour + noise(random)});
      }
      warned += find_crowding(cells, 0.01) ? 1 : 0;
    }
    EXPECT_NEAR(warned, cost_of_neighbour == 0 ? 0 : 200, 2);
  }
}

}  // namespace sweepd
