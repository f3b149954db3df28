#include "runners/host/slots.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

using CardSet = std::set<int>;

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

  /// All get equally many, or else none gets any.
  [[nodiscard]] std::vector<CoreShare> share_cores(const std::vector<CardSet>& units) const {
    std::vector<CpuList> free = hardware_.cores;
    if (free.size() < units.size()) return {};
    // One is left for sweepd, unless the sweep has chosen the CPUs.
    if (free.size() > units.size() && hardware_.placement.cpus.empty()) free.erase(free.begin());
    std::size_t each = free.size() / units.size();
    std::vector<CoreShare> shares;
    for (const CardSet& unit : units) {
      const auto near =
          std::count_if(free.begin(), free.end(), [&](const CpuList& core) { return is_near(unit, core); });
      const auto rivals = std::count_if(units.begin(), units.end(), [&](const CardSet& other) {
        return place(*other.begin()).near_cpus == place(*unit.begin()).near_cpus;
      });
      if (near >= rivals) each = std::min(each, static_cast<std::size_t>(near / rivals));
      shares.push_back({unit});
    }
    for (const bool may_be_far : {false, true}) {
      for (CoreShare& share : shares)
        std::erase_if(free, [&](const CpuList& core) {
          if (share.cores == each || !(may_be_far || is_near(share.cards, core))) return false;
          share.cpus.insert(core.begin(), core.end());
          return ++share.cores > 0;
        });
    }
    return shares;
  }

  [[nodiscard]] Slot slot_of(int size, const CardSet& cards, const std::vector<CoreShare>& shares) const {
    Slot slot{hardware_.placement, hardware_.gpus, size, cards, shares.empty() && size != kAllGpus};
    if (size == kAllGpus) return slot;
    slot.gpus.gpus.clear();
    for (const int card : cards)
      slot.gpus.gpus.push_back(hardware_.gpus.gpus[static_cast<std::size_t>(card)]);
    if (shares.empty()) return slot;
    slot.placement.cpus.clear();
    for (const CoreShare& share : shares) {
      if (cards.contains(*share.cards.begin()))
        slot.placement.cpus.insert(share.cpus.begin(), share.cpus.end());
    }
    const std::optional<int> node = place(*cards.begin()).memory_node;
    if (!slot.placement.memory_node && is_near(cards, slot.placement.cpus) &&
        std::all_of(cards.begin(), cards.end(), [&](int card) { return place(card).memory_node == node; }))
      slot.placement.memory_node = node;
    return slot;
  }

 private:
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
  if (shares.empty())
    warnings.push_back(
        formatted("there are only {} for {} slots, so the slots share them and can slow each other; choose "
                  "fewer cards in machine.gpus, or more CPUs in machine.cpus",
                  count_of(hardware.cores.size(), "CPU core"), units.size()));
  if (hardware.places.empty() && cards > 1)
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
