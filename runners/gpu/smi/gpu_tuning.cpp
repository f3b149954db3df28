#include "runners/gpu/smi/gpu_tuning.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/host/validity.hpp"

namespace sweepd {
namespace {

struct CardChange {
  std::string uuid;
  Strings change;
  Strings undo;
};

/// Empty if it was done. A GpuFault passes, since the change may have taken effect before it hung.
std::string refusal_of(TuningJournal& journal, const NvidiaSmi& smi, const Strings& uuids,
                       const Strings& change) try {
  smi.change(uuids, change, journal.change_lock());
  return "";
} catch (const GpuFault&) {
  throw;
} catch (const Error& error) {
  return error.what();
}

/// Cards that get the same change share a call. Returns why, by UUID, for those that refuse.
StringMap change_cards(TuningJournal& journal, const NvidiaSmi& smi, const std::vector<CardChange>& changes) {
  std::map<Strings, std::vector<Undo>> batches;
  for (const CardChange& one : changes)
    batches[one.change].push_back({.gpu = one.uuid, .arguments = one.undo});
  StringMap refusals;
  for (const auto& [change, undos] : batches) {
    journal.save(undos);
    const std::string refusal = refusal_of(journal, smi, gpus_of(undos), change);
    if (refusal.empty()) continue;
    // A refused call may have changed some cards, and the others would refuse the undoing too.
    for (const Undo& undo : undos) {
      const std::string own = undos.size() == 1 ? refusal : refusal_of(journal, smi, {undo.gpu}, change);
      if (own.empty()) continue;
      refusals[undo.gpu] = own;
      journal.forget_latest_of(undo.gpu);
    }
  }
  return refusals;
}

void change_all(TuningJournal& journal, const NvidiaSmi& smi, const std::vector<CardChange>& changes) {
  const StringMap refusals = change_cards(journal, smi, changes);
  if (!refusals.empty()) throw Error(Fault::kFailure, refusals.begin()->second);
}

std::vector<SmiRow> query_clocks(const NvidiaSmi& smi, const Strings& uuids) {
  Strings fields = gpu_sample_fields();
  append(fields, {"clocks.applications.graphics", "clocks.applications.memory",
                  "clocks.default_applications.graphics", "clocks.default_applications.memory",
                  "clocks.max.graphics", "clocks.max.memory"});
  return smi.query(fields, uuids);
}

/// "MEMORY,GRAPHICS", as -ac takes them; empty where the driver has none.
std::string clock_pair(const SmiRow& row, const std::string& kind, const GpuClocks& changes = {}) {
  const auto memory = row.whole(formatted("clocks.{}.memory", kind));
  const auto graphics = row.whole(formatted("clocks.{}.graphics", kind));
  return memory && graphics
             ? formatted("{},{}", changes.memory.value_or(*memory), changes.graphics.value_or(*graphics))
             : "";
}

/// A lock above the limit would be taken without a word, and lowered.
void require_within_limits(const SmiRow& card, const GpuClocks& wanted) {
  for (const auto& [kind, megahertz] : {std::pair{"graphics", wanted.graphics}, {"memory", wanted.memory}}) {
    const int most = card.whole(formatted("clocks.max.{}", kind)).value_or(INT32_MAX);
    if (megahertz > most)
      fail(Fault::kFailure,
           "a {} clock of {} MHz is not supported, as the card's most is {}; see 'nvidia-smi -q -d "
           "SUPPORTED_CLOCKS'",
           kind, *megahertz, most);
  }
}

/// Returns the pairs that were set, by UUID. The other cards have no application clocks.
StringMap set_application_clocks(TuningJournal& journal, const NvidiaSmi& smi,
                                 const std::vector<SmiRow>& cards, const GpuClocks& wanted) {
  StringMap pairs;
  std::vector<CardChange> changes;
  for (const SmiRow& card : cards) {
    const std::string old = clock_pair(card, "applications");
    if (old.empty()) continue;
    const std::string& pair = pairs[card.text("uuid")] = clock_pair(card, "applications", wanted);
    // Only -rac lets the card boost again.
    const Strings undo =
        old == clock_pair(card, "default_applications") ? Strings{"-rac"} : Strings{"-ac", old};
    changes.push_back({card.text("uuid"), {"-ac", pair}, undo});
  }
  for (const auto& [uuid, refusal] : change_cards(journal, smi, changes)) {
    if (!contains(lowercase(refusal), "clocks is not supported")) throw Error(Fault::kFailure, refusal);
    pairs.erase(uuid);
  }
  return pairs;
}

void lock_clocks(TuningJournal& journal, const NvidiaSmi& smi, const std::vector<SmiRow>& cards,
                 const GpuClocks& wanted) {
  const auto locks = [&](const char* option, std::optional<int> megahertz, const char* undo) {
    std::vector<CardChange> changes;
    for (const SmiRow& card : cards) {
      if (megahertz)
        changes.push_back({card.text("uuid"), {option, formatted("{0},{0}", *megahertz)}, {undo}});
    }
    return changes;
  };
  change_all(journal, smi, locks("-lgc", wanted.graphics, "-rgc"));
  const StringMap refusals = change_cards(journal, smi, locks("-lmc", wanted.memory, "-rmc"));
  for (const SmiRow& card : cards) {
    // Cards with HBM have one speed, and no lock.
    const std::string refusal = value_or(refusals, card.text("uuid"));
    if (!refusal.empty() && card.whole("clocks.current.memory") != wanted.memory)
      throw Error(Fault::kFailure, refusal);
  }
}

}  // namespace

void tune_persistence(TuningJournal& journal, const NvidiaSmi& smi, const Strings& uuids, bool wanted) {
  const Strings fields{"uuid", "persistence_mode"};
  const std::string target = wanted ? "Enabled" : "Disabled";
  std::vector<CardChange> changes;
  for (const SmiRow& card : smi.query(fields, uuids)) {
    const std::string old = card.text("persistence_mode");
    if (old.empty()) fail(Fault::kFailure, "the card has no persistence mode");
    if (old != target)
      changes.push_back({card.text("uuid"), {"-pm", wanted ? "1" : "0"}, {"-pm", wanted ? "0" : "1"}});
  }
  if (changes.empty()) return;
  change_all(journal, smi, changes);
  for (const SmiRow& card : smi.query(fields, uuids)) {
    if (const std::string now = card.text("persistence_mode"); now != target)
      fail(Fault::kFailure, "persistence mode still reads {}", now);
  }
}

void tune_power_limit(TuningJournal& journal, const NvidiaSmi& smi, const Strings& uuids, int watts) {
  const Strings fields{"uuid", "power.limit"};
  std::vector<CardChange> changes;
  for (const SmiRow& card : smi.query(fields, uuids)) {
    const std::optional<double> old = card.number("power.limit");
    if (!old) fail(Fault::kFailure, "the card has no power limit to set");
    if (old != watts)
      changes.push_back({card.text("uuid"), {"-pl", std::to_string(watts)}, {"-pl", formatted("{}", *old)}});
  }
  if (changes.empty()) return;
  change_all(journal, smi, changes);
  for (const SmiRow& card : smi.query(fields, uuids)) {
    if (const auto now = card.number("power.limit"); now != watts)
      fail(Fault::kFailure, "the power limit reads {} W after {} W was set", now.value_or(0), watts);
  }
}

void tune_gpu_clocks(TuningJournal& journal, const NvidiaSmi& smi, const Strings& uuids,
                     const GpuClocks& wanted) {
  std::vector<SmiRow> cards = query_clocks(smi, uuids);
  for (const SmiRow& card : cards) require_within_limits(card, wanted);
  StringMap pairs;
  if (wanted.method != ClockMethod::kLock) pairs = set_application_clocks(journal, smi, cards, wanted);
  std::erase_if(cards, [&](const SmiRow& card) { return pairs.contains(card.text("uuid")); });
  if (!cards.empty() && wanted.method == ClockMethod::kApplication)
    fail(Fault::kFailure, "the card or its driver has no application clocks; set 'method: lock'");
  lock_clocks(journal, smi, cards, wanted);
  for (const SmiRow& card : query_clocks(smi, uuids)) {
    const std::string pair = value_or(pairs, card.text("uuid"));
    if (const std::string now = clock_pair(card, "applications"); !pair.empty() && now != pair)
      fail(Fault::kFailure, "the application clocks read {} after {} was set (memory, graphics)", now, pair);
    // A lock cannot be queried. The clocks show it unless the card is idle; then the monitor will.
    const std::string slip = pair.empty() ? clock_slip(gpu_sample_of(card), wanted) : "";
    if (!slip.empty()) fail(Fault::kFailure, "{}", slip);
  }
}

}  // namespace sweepd
