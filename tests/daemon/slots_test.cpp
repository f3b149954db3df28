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

  SlotBoard board(const std::vector<TaskRow>& earlier = {}) const {
    Strings warnings;
    SlotBoard made(spec, divide_into_slots(two_sockets(), spec.slot_sizes(), warnings),
                   waiting_groups(spec, tasks, earlier));
    for (const TaskRow& task : earlier) made.note_duration(task);
    return made;
  }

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

TEST(Slots, WideJobsGoFirstAndABrokenCardHoldsOnlyThem) {
  const SlotRun run({1, 2, kAllGpus, 1});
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
  const SlotRun run({1, 1, 1, 1, 1, 1});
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

TEST(Slots, AnXidIsPutDownToTheJobOrToTheHost) {
  const auto event =
      parse_xid("4,1,2,-;NVRM: Xid (PCI:0000:3b:00): 79, pid='<unknown>', GPU has fallen off the bus.")
          .value_or(CardEvent());
  EXPECT_EQ(event.bus, kernel_bus_name("00000000:3B:00.0"));
  EXPECT_EQ(event.blame, CardEvent::Blame::kHost);
  EXPECT_EQ(parse_xid("NVRM: Xid (PCI:0000:8a:00.0): 31").value_or(CardEvent()).blame,
            CardEvent::Blame::kJob);
  EXPECT_FALSE(parse_xid("NVRM: loading NVIDIA UNIX x86_64 Kernel Module"));
}

}  // namespace sweepd
