#include "runners/gpu/smi/gpu_tuning.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/host/validity.hpp"

namespace sweepd {
namespace {

void change_gpu(TuningJournal& journal, const NvidiaSmi& smi, const std::string& uuid, const Strings& change,
                const Strings& undo) {
  journal.save({{.gpu = uuid, .arguments = undo}});
  try {
    smi.change(uuid, change, journal.change_lock());
  } catch (const GpuFault&) {
    throw;  // It may have taken effect before it hung.
  } catch (const Error&) {
    journal.forget_last();  // Its undoing would be refused too.
    throw;
  }
}

SmiRow query_clocks(const NvidiaSmi& smi, const std::string& uuid) {
  Strings fields = gpu_sample_fields();
  append(fields, {"clocks.applications.graphics", "clocks.applications.memory",
                  "clocks.default_applications.graphics", "clocks.default_applications.memory",
                  "clocks.max.graphics", "clocks.max.memory"});
  return smi.query(fields, {uuid}).front();
}

/// "MEMORY,GRAPHICS", as -ac takes them; empty where the driver has none.
std::string clock_pair(const SmiRow& row, const std::string& kind, const GpuClocks& changes = {}) {
  const auto memory = row.whole(formatted("clocks.{}.memory", kind));
  const auto graphics = row.whole(formatted("clocks.{}.graphics", kind));
  return memory && graphics
             ? formatted("{},{}", changes.memory.value_or(*memory), changes.graphics.value_or(*graphics))
             : "";
}

/// False if this card has no application clocks to set.
bool set_application_clocks(TuningJournal& journal, const NvidiaSmi& smi, const SmiRow& before,
                            const GpuClocks& wanted) {
  const std::string uuid = before.text("uuid");
  const std::string old = clock_pair(before, "applications");
  const std::string pair = clock_pair(before, "applications", wanted);
  if (old.empty()) return false;
  try {
    // Only -rac lets the card boost again.
    change_gpu(journal, smi, uuid, {"-ac", pair},
               old == clock_pair(before, "default_applications") ? Strings{"-rac"} : Strings{"-ac", old});
  } catch (const Error& error) {
    if (contains(lowercase(error.what()), "clocks is not supported")) return false;
    throw;
  }
  const std::string now = clock_pair(query_clocks(smi, uuid), "applications");
  if (now != pair)
    fail(Fault::kFailure, "the application clocks read {} after {} was set (memory, graphics)", now, pair);
  return true;
}

void lock_memory_clock(TuningJournal& journal, const NvidiaSmi& smi, const SmiRow& before,
                       int megahertz) try {
  change_gpu(journal, smi, before.text("uuid"), {"-lmc", formatted("{0},{0}", megahertz)}, {"-rmc"});
} catch (const GpuFault&) {
  throw;
} catch (const Error&) {
  // Cards with HBM have one speed, and no lock.
  if (before.whole("clocks.current.memory") != megahertz) throw;
}

}  // namespace

void tune_persistence(TuningJournal& journal, const NvidiaSmi& smi, const std::string& uuid, bool wanted) {
  const auto mode = [&] {
    return smi.query({"uuid", "persistence_mode"}, {uuid}).front().text("persistence_mode");
  };
  const std::string target = wanted ? "Enabled" : "Disabled";
  const std::string old = mode();
  if (old == target) return;
  if (old.empty()) fail(Fault::kFailure, "the card has no persistence mode");
  change_gpu(journal, smi, uuid, {"-pm", wanted ? "1" : "0"}, {"-pm", wanted ? "0" : "1"});
  if (mode() != target) fail(Fault::kFailure, "persistence mode still reads {}", old);
}

void tune_power_limit(TuningJournal& journal, const NvidiaSmi& smi, const std::string& uuid, int watts) {
  const auto limit = [&] { return smi.query({"uuid", "power.limit"}, {uuid}).front().number("power.limit"); };
  const std::optional<double> old = limit();
  if (!old) fail(Fault::kFailure, "the card has no power limit to set");
  if (old == watts) return;
  change_gpu(journal, smi, uuid, {"-pl", std::to_string(watts)}, {"-pl", formatted("{}", *old)});
  if (const auto now = limit(); now != watts)
    fail(Fault::kFailure, "the power limit reads {} W after {} W was set", now.value_or(0), watts);
}

void tune_gpu_clocks(TuningJournal& journal, const NvidiaSmi& smi, const std::string& uuid,
                     const GpuClocks& wanted) {
  const SmiRow before = query_clocks(smi, uuid);
  for (const auto& [kind, megahertz] : {std::pair{"graphics", wanted.graphics}, {"memory", wanted.memory}}) {
    // A lock above the limit would be taken without a word, and lowered.
    const int most = before.whole(formatted("clocks.max.{}", kind)).value_or(INT32_MAX);
    if (megahertz > most)
      fail(Fault::kFailure,
           "a {} clock of {} MHz is not supported, as the card's most is {}; see 'nvidia-smi -q -d "
           "SUPPORTED_CLOCKS'",
           kind, *megahertz, most);
  }
  if (wanted.method != ClockMethod::kLock && set_application_clocks(journal, smi, before, wanted)) return;
  if (wanted.method == ClockMethod::kApplication)
    fail(Fault::kFailure, "the card or its driver has no application clocks; set 'method: lock'");
  if (wanted.graphics)
    change_gpu(journal, smi, uuid, {"-lgc", formatted("{0},{0}", *wanted.graphics)}, {"-rgc"});
  if (wanted.memory) lock_memory_clock(journal, smi, before, *wanted.memory);
  // A lock cannot be queried. The clocks show it unless the card is idle; then the monitor will.
  const std::string slip = clock_slip(gpu_sample_of(query_clocks(smi, uuid)), wanted);
  if (!slip.empty()) fail(Fault::kFailure, "{}", slip);
}

}  // namespace sweepd
