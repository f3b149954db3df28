#include "runners/host/slots.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

using CardSet = std::set<int>;

constexpr std::size_t kLeastCpusPerCard = 2;  // For its rank, and for a loader or a worker.

/// The cores of cards that are always used together.
struct CoreShare {
  CardSet cards;
  CpuList cpus;
  std::size_t cores = 0;
};

class Divider {
 public:
  explicit Divider(const Hardware& hardware) : hardware_(hardware) {}

  /// Each starts from the fastest link that is left, and grows by the card whose slowest link to it is
  /// fastest.
  [[nodiscard]] std::vector<CardSet> linked_groups(int size) const {
    CardSet left;
    for (int card = 0; card < std::ssize(hardware_.gpus.gpus); ++card) left.insert(card);
    if (size == kAllGpus) return {left};
    std::vector<CardSet> groups;
    while (std::ssize(left) >= size) {
      CardSet& group = groups.emplace_back();
      while (std::ssize(group) < size) {
        const auto merit = [&](int card) {
          return size == 1 ? 0 : group.empty() ? links(card, left).second : links(card, group).first;
        };
        group.insert(left.extract(
            std::max_element(left.begin(), left.end(), [&](int a, int b) { return merit(a) < merit(b); })));
      }
    }
    std::sort(groups.begin(), groups.end());
    return groups;
  }

  /// All get equally many, or else none gets any. Each gets its part of those near its cards, and the rest
  /// from wherever some are left.
  [[nodiscard]] std::vector<CoreShare> share_cores(const std::vector<CardSet>& units) const {
    std::vector<CpuList> free = cores_to_share(units);
    const std::size_t each = free.size() / units.size();
    if (each == 0) return {};
    std::vector<CoreShare> shares;
    std::vector<std::size_t> near_parts;
    for (const CardSet& unit : units) {
      const auto near = std::ranges::count_if(free, [&](const CpuList& core) { return is_near(unit, core); });
      const auto rivals = std::ranges::count_if(units, [&](const CardSet& other) {
        return place(*other.begin()).near_cpus == place(*unit.begin()).near_cpus;
      });
      near_parts.push_back(std::min(each, static_cast<std::size_t>(near / rivals)));
      shares.push_back({unit});
    }
    for (std::size_t at = 0; at < shares.size(); ++at) fill(shares[at], near_parts[at], false, free);
    for (const bool may_be_far : {false, true}) {
      for (CoreShare& share : shares) fill(share, each, may_be_far, free);
    }
    return shares;
  }

  [[nodiscard]] Slot slot_of(int size, const CardSet& cards, const std::vector<CoreShare>& shares) const {
    Slot slot{hardware_.placement, hardware_.gpus, size, cards, shares.empty() && size != kAllGpus};
    if (size == kAllGpus) return slot;
    slot.gpus.gpus.clear();
    for (const int card : cards)
      slot.gpus.gpus.push_back(hardware_.gpus.gpus[static_cast<std::size_t>(card)]);
    slot.gpus.is_shared = std::ranges::count_if(hardware_.gpus.gpus, [&](const ChosenGpu& gpu) {
                            return slot.gpus.find(gpu.uuid) != nullptr;
                          }) > size;
    if (shares.empty()) return slot;
    slot.placement.cpus.clear();
    for (const CoreShare& share : shares) {
      if (cards.contains(*share.cards.begin()))
        slot.placement.cpus.insert(share.cpus.begin(), share.cpus.end());
    }
    const std::optional<int> node = place(*cards.begin()).memory_node;
    if (!slot.placement.memory_node && is_near(cards, slot.placement.cpus) &&
        std::all_of(cards.begin(), cards.end(), [&](int card) { return place(card).memory_node == node; })) {
      slot.placement.memory_node = node;
      slot.placement.may_spill = true;
    }
    return slot;
  }

 private:
  /// Unless the sweep has chosen the very CPUs, and not a node: none, if a slot would be cramped, and else
  /// one fewer for sweepd's sake, if that can be spared.
  [[nodiscard]] std::vector<CpuList> cores_to_share(const std::vector<CardSet>& units) const {
    std::vector<CpuList> cores = hardware_.cores;
    const bool are_chosen = !hardware_.placement.cpus.empty() && !hardware_.placement.memory_node;
    if (cores.empty() || are_chosen) return cores;
    const std::size_t threads = std::ranges::min(cores, {}, &CpuList::size).size();
    const auto are_enough = [&](std::size_t count) {
      return count / units.size() * threads >= kLeastCpusPerCard * units.front().size();
    };
    if (!are_enough(cores.size())) return {};
    if (are_enough(cores.size() - 1)) cores.erase(cores.begin());
    return cores;
  }

  /// Moves cores from `free` to the share, until it has that many.
  void fill(CoreShare& share, std::size_t count, bool may_be_far, std::vector<CpuList>& free) const {
    for (auto core = free.begin(); core != free.end() && share.cores < count;) {
      if (may_be_far || is_near(share.cards, *core)) {
        share.cpus.insert(core->begin(), core->end());
        ++share.cores;
        core = free.erase(core);
      } else {
        ++core;
      }
    }
  }

  [[nodiscard]] int index_of(int card) const {
    return hardware_.gpus.gpus[static_cast<std::size_t>(card)].index;
  }

  [[nodiscard]] const CardPlace& place(int card) const {
    static const CardPlace unknown;
    const auto found = hardware_.places.find(index_of(card));
    return found == hardware_.places.end() ? unknown : found->second;
  }

  /// The slowest and the fastest.
  [[nodiscard]] std::pair<int, int> links(int card, const CardSet& others) const {
    std::pair range(INT32_MAX, 0);
    for (const int other : others) {
      const auto link = place(card).links.find(index_of(other));
      const int speed = link == place(card).links.end() ? 0 : link->second;
      range = {std::min(range.first, speed), std::max(range.second, speed)};
    }
    return range;
  }

  [[nodiscard]] bool is_near(const CardSet& cards, const CpuList& cpus) const {
    const CpuList& near = place(*cards.begin()).near_cpus;
    return std::includes(near.begin(), near.end(), cpus.begin(), cpus.end());
  }

  const Hardware& hardware_;
};

}  // namespace

SWEEPD_DEFINE_JSON(Slot, placement, gpus, size, cards, shares_cpus);

std::vector<Slot> divide_into_slots(const Hardware& hardware, const std::set<int>& sizes, Strings& warnings) {
  const std::size_t cards = hardware.gpus.gpus.size();
  std::vector<Slot> slots;
  if (cards == 0) {
    // They were optional. The tasks take turns.
    for (const int size : sizes) slots.push_back({hardware.placement, {}, size, {0}});
    return slots;
  }
  const int largest = *sizes.rbegin();
  if (static_cast<std::size_t>(largest) > cards)
    fail(Fault::kInput,
         "gpus_per_task is {}, but the sweep has only {}; lower it, or choose more in machine.gpus", largest,
         count_of(cards, "card"));
  const Divider divider(hardware);
  const std::vector<CardSet> units =
      divider.linked_groups(*sizes.upper_bound(kAllGpus) == largest ? largest : 1);
  const std::vector<CoreShare> shares = divider.share_cores(units);
  if (hardware.cores.size() < units.size())
    warnings.push_back(
        formatted("there are only {} for {} slots, so the slots share them and can slow each other; choose "
                  "fewer cards in machine.gpus, or more CPUs in machine.cpus",
                  count_of(hardware.cores.size(), "CPU core"), units.size()));
  if (!shares.empty() && shares.front().cpus.size() < shares.front().cards.size())
    warnings.push_back(
        formatted("a slot has {} for its {} cards, so its ranks take turns; choose more in machine.cpus",
                  count_of(shares.front().cpus.size(), "CPU"), shares.front().cards.size()));
  if (hardware.places.empty() && hardware.gpus.uuids().size() > 1)
    warnings.emplace_back(
        "'nvidia-smi topo -m' does not say how the cards are linked, so slots take them in order, with any "
        "CPUs");
  for (const int size : sizes) {
    for (const CardSet& group : divider.linked_groups(size))
      slots.push_back(divider.slot_of(size, group, shares));
    if (size != kAllGpus && cards % static_cast<std::size_t>(size) != 0)
      warnings.push_back(
          formatted("gpus_per_task: {} leaves {} of the {} cards out; choose a number that divides them",
                    size, cards % static_cast<std::size_t>(size), cards));
  }
  return slots;
}

}  // namespace sweepd
