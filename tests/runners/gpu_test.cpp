#include "runners/gpu/gpu_choice.hpp"
#include "runners/gpu/gpu_obstacle.hpp"
#include "runners/gpu/smi/gpu_report.hpp"
#include "runners/host/validity.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

CardList cards_numbered(const std::vector<int>& indexes, Strings lost = {}) {
  CardList list{.lost = std::move(lost)};
  for (const int index : indexes) {
    const std::string uuid = formatted("GPU-{0}{0}", index);
    list.cards.push_back({index, uuid, uuid, {}, formatted("0000:1{}:00", index)});
  }
  return list;
}

std::string devices_for(const CardList& list, const GpuWish& wish) {
  return GpuChoice{.gpus = choose_gpus(list, wish)}.devices();
}

std::optional<GpuTrouble> trouble_of(const CardLook& look) {
  const auto obstacle = judge_card(look);
  return obstacle ? std::optional(obstacle->kind) : std::nullopt;
}

CardLook card_at(double utilization, std::optional<Owner> listed = std::nullopt) {
  CardLook look{.reading = {.sample = {.utilization = utilization, .memory_used = 600}}};
  if (listed) look.processes.emplace_back(GpuProcess(), *listed);
  return look;
}

}  // namespace

TEST(GpuChoice, ALostCardIsAFaultOnlyForWhoeverMayWantIt) {
  const CardList list = cards_numbered({0, 2}, {"card 1 is lost"});
  EXPECT_EQ(devices_for(list, {.wanted = {"2", "GPU-00", "0"}}), "GPU-22,GPU-00");
  EXPECT_EQ(devices_for(list, {.wanted = {"all"}, .visible = Strings{"GPU-2"}}), "GPU-22");
  EXPECT_EQ(devices_for(list, {.wanted = {"all"}, .allowed = {"0"}}), "GPU-00");
  EXPECT_EQ(devices_for(list, {.wanted = {"1", "2"}, .enough = 1}), "GPU-22");
  EXPECT_THROW(devices_for(list, {.wanted = {"all"}}), GpuFault);
  EXPECT_THROW(devices_for(list, {.wanted = {"all"}, .enough = 3}), GpuFault);
  EXPECT_THROW(devices_for(list, {.wanted = {"all"}, .visible = Strings{"1", "2"}}), GpuFault);
  EXPECT_THROW(devices_for(list, {.wanted = {"1"}, .enough = 1}), GpuFault);
}

TEST(GpuChoice, ARunKeepsItsCardsWhateverTheirIndexesBecome) {
  const CardList list = cards_numbered({0, 1});
  EXPECT_EQ(devices_for(list, {.wanted = {"0"}, .visible = Strings{"0"}, .earlier = {"GPU-11"}}), "GPU-11");
  EXPECT_THROW(devices_for(list, {.wanted = {"0", "1"}, .earlier = {"GPU-11", "GPU-77"}}), GpuFault);
}

TEST(GpuChoice, ARunChoosesAgainInANewPodOrWhenItsCardIsNoLongerAllowed) {
  const CardList list = cards_numbered({0, 1});
  EXPECT_THROW(devices_for(list, {.wanted = {"0"}, .earlier = {"GPU-77"}}), GpuFault);
  EXPECT_EQ(devices_for(list, {.wanted = {"0"}, .earlier = {"GPU-77"}, .may_have_moved = true}), "GPU-00");
  EXPECT_EQ(devices_for(list, {.wanted = {"0"}, .earlier = {"GPU-11"}, .may_have_moved = true}), "GPU-11");
  EXPECT_EQ(devices_for(list, {.wanted = {"all"}, .allowed = {"1"}, .earlier = {"GPU-00", "GPU-11"}}),
            "GPU-11");
}

TEST(GpuChoice, NumbersFollowTheBusAndOnlyMigDevicesKeepTheirUuids) {
  CardList list = cards_numbered({0, 1, 2});
  list.cards[0].bus = "10000:01:00";
  std::vector<ChosenGpu> gpus = list.cards;
  gpus[2].device = "MIG-a";
  EXPECT_EQ(device_variables(gpus, numbers_in_bus_order(list)).at("CUDA_VISIBLE_DEVICES"), "2,0,MIG-a");
  EXPECT_EQ(device_variables(gpus, {{"GPU-11", 0}}).at("CUDA_VISIBLE_DEVICES"), "GPU-00,0,MIG-a");
  EXPECT_TRUE(is_numbering_plain(list));
  EXPECT_FALSE(is_numbering_plain(cards_numbered({0, 2})));
}

TEST(ProcessOwner, IsUnknownOnlyWhereNothingCanTell) {
  const GpuProcess named{"GPU-00", 77, "/usr/bin/python3 train.py"};
  EXPECT_EQ(judge_owner(named, {.exists = true, .is_of_run = true}, {}), Owner::kRun);
  EXPECT_EQ(judge_owner(named, {.exists = true, .are_ids_in_doubt = true}, {}), Owner::kStranger);
  EXPECT_EQ(judge_owner(named, {}, {}), Owner::kStranger);
  EXPECT_EQ(judge_owner(named, {.are_ids_in_doubt = true}, {}), Owner::kUnknown);
  const GpuProcess sandbox{"GPU-00", 1, "/bin/dumb-init"};
  EXPECT_EQ(judge_owner(sandbox, {.exists = true, .are_ids_in_doubt = true}, {}), Owner::kUnknown);
  EXPECT_EQ(judge_owner({"GPU-00", 77}, {.are_ids_in_doubt = true}, {"*"}), Owner::kAllowed);
  EXPECT_EQ(judge_owner({"GPU-00", 77}, {}, {}), Owner::kUnknown);
  EXPECT_EQ(judge_owner({"GPU-00", 0}, {}, {}), Owner::kNobody);
  for (const char* pattern : {"python3", "py*", "/usr/bin/*", "*train.py"})
    EXPECT_EQ(judge_owner(named, {.exists = true}, {pattern}), Owner::kAllowed) << pattern;
  EXPECT_EQ(judge_owner(named, {.exists = true}, {"python"}), Owner::kStranger);
}

TEST(GpuObstacle, OnlyWhatCanBePutDownToOthersHoldsACard) {
  EXPECT_EQ(trouble_of(card_at(0, Owner::kUnknown)), GpuTrouble::kForeignProcess);
  EXPECT_EQ(trouble_of(card_at(0, Owner::kNobody)), std::nullopt);
  EXPECT_EQ(trouble_of(card_at(90, Owner::kNobody)), GpuTrouble::kBusy);
  EXPECT_EQ(trouble_of(card_at(20, Owner::kResident)), std::nullopt);
  EXPECT_EQ(trouble_of(card_at(90, Owner::kResident)), GpuTrouble::kBusy);
  EXPECT_EQ(trouble_of(card_at(90, Owner::kAllowed)), std::nullopt);

  CardLook served = card_at(90);
  served.may_hold_own = true;
  EXPECT_EQ(trouble_of(served), GpuTrouble::kBusy);
  served.is_list_in_doubt = true;
  EXPECT_EQ(trouble_of(served), std::nullopt);
  served.processes.emplace_back(GpuProcess(), Owner::kStranger);
  EXPECT_EQ(trouble_of(served), GpuTrouble::kForeignProcess);

  CardLook desktop = card_at(20);
  desktop.reading.has_display = true;
  EXPECT_EQ(trouble_of(desktop), std::nullopt);

  CardLook cold = card_at(100);
  cold.reading.sample.memory_used = 0;
  EXPECT_EQ(trouble_of(cold), std::nullopt);
  cold.reading.is_persistent = true;
  EXPECT_EQ(trouble_of(cold), GpuTrouble::kBusy);
}

TEST(SmiRow, AFailingSensorIsNoFaultButACardWithoutReadingsIs) {
  const Strings fields{"uuid", "a", "b", "c", "d", "e"};
  EXPECT_EQ(SmiRow::parse("GPU-1, [Unknown Error], [Unknown Error], 3, 4, 5", fields).value().fault(), "");
  EXPECT_EQ(
      SmiRow::parse("GPU-1, [Unknown Error], [Unknown Error], [Unknown Error], 4, 5", fields).value().fault(),
      "[Unknown Error]");
}

TEST(Xid, IsPutDownToItsCardInEachForm) {
  const std::string bus = kernel_bus_name("00000000:3B:00.0");
  for (const char* place : {"PCI:0000:3b:00", "PCI:0000:3b:00.0", "0000:3B:00", "PCI:0000:3b:00 GPU-I:05",
                            "PCI:0000:3b:00 GPU-I:01 GPU-CI:00"}) {
    const CardEvent event =
        parse_xid(formatted("4,1,2,-;NVRM: Xid ({}): 79, pid='<unknown>'", place)).value();
    EXPECT_EQ(event.bus, bus) << place;
    EXPECT_EQ(event.blame, CardEvent::Blame::kHost) << place;
  }
  EXPECT_EQ(parse_xid("NVRM: Xid (PCI:10000:01:00): 79").value().bus, kernel_bus_name("00010000:01:00.0"));
  EXPECT_NE(kernel_bus_name("00010000:01:00.0"), kernel_bus_name("00000000:01:00.0"));
  EXPECT_EQ(parse_xid("NVRM: Xid (PCI:0000:8a:00.0): 31").value().blame, CardEvent::Blame::kJob);
  EXPECT_FALSE(parse_xid("NVRM: loading NVIDIA UNIX x86_64 Kernel Module"));
}

TEST(Validity, ALockThatMeetsThePowerLimitIsToldToBeLower) {
  const ChosenGpu gpu{.locked = {.graphics = 1980}};
  Validity validity;
  validity.take_sample(gpu, {.graphics_clock = 1905});
  validity.take_sample(gpu, {.graphics_clock = 1755, .reasons = kPowerCap});
  EXPECT_THAT(validity.disturbances(),
              ElementsAre(testing::EndsWith("a lower clock in gpu_clocks, such as 1755 MHz")));
}

}  // namespace sweepd
