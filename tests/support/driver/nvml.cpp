// A stand-in for libnvidia-ml.so.1, on which NVIDIA's own nvidia-smi runs without a card. The formats,
// messages and exit statuses are then NVIDIA's. Which error the driver gives when is this file's choice.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <functional>
#include <thread>

#include "tests/support/driver/cards.hpp"
#include "tests/support/driver/nvml_types.hpp"

namespace stand_in {
namespace {

constexpr Large kMebibyte = 1 << 20;
constexpr int kMemoryClock = 2;

std::size_t place_of(Device device) { return (device & 0xff) - 1; }
std::size_t partition_of(Device device) { return device >> 8; }

Status status_of_card(const Json& state, std::size_t place) {
  if (place >= state.at("gpus").size()) return kInvalidArgument;
  return state.at("gpus").at(place).value("lost", false) ? kUnknownError : kSuccess;
}

Status ask(Device device, const std::function<Status(const Json& card)>& question) {
  const auto state = load_state();
  if (const Status status = status_of_card(*state, place_of(device)); status != kSuccess) return status;
  Json card = state->at("gpus").at(place_of(device));
  if (std::filesystem::exists(folder() / "load")) card.update(card.value("under_load", Json::object()));
  return question(card);
}

/// Cells are as nvidia-smi prints them, so one in brackets stands for an error.
Status status_of_cell(const std::string& cell) {
  if (cell == "[Unknown Error]") return kUnknownError;
  if (cell == "[GPU is lost]") return kGpuIsLost;
  if (cell == "[Insufficient Permissions]") return kNoPermission;
  return cell.starts_with('[') ? kNotSupported : kSuccess;
}

Status ask_cell(Device device, const std::string& field,
                const std::function<void(const std::string&)>& take) {
  return ask(device, [&](const Json& card) {
    const std::string cell = card.value(field, "[N/A]");
    const Status status = status_of_cell(cell);
    if (status == kSuccess) take(cell);
    return status;
  });
}

void copy_text(const std::string& text, char* out, std::size_t room) {
  std::snprintf(out, room, "%s", text.c_str());
}

Status give_text(Device device, const std::string& field, char* out, unsigned room) {
  return ask_cell(device, field, [&](const std::string& cell) { copy_text(cell, out, room); });
}

template <typename Number>
Status give_number(Device device, const std::string& field, Number* out, double scale = 1) {
  return ask_cell(device, field, [&](const std::string& cell) {
    *out = static_cast<Number>(std::llround(std::stod(cell) * scale));
  });
}

Status give_switch(Device device, const std::string& field, unsigned* out) {
  return ask_cell(device, field, [&](const std::string& cell) { *out = cell == "Enabled" ? 1 : 0; });
}

Status give_clock(Device device, const std::string& kind, int clock, unsigned* out) {
  return give_number(device, "clocks." + kind + (clock == kMemoryClock ? ".memory" : ".graphics"), out);
}

/// Also for a card that is lost.
PciInfo address_of(std::size_t place) {
  const std::string address = load_state()->at("gpus").at(place).value("pci.bus_id", "");
  PciInfo info{};
  std::sscanf(address.c_str(), "%x:%x:%x", &info.domain, &info.bus, &info.device);
  copy_text(address, info.address.data(), info.address.size());
  copy_text(address.substr(4), info.short_address.data(), info.short_address.size());
  return info;
}

Status change(Device device, const std::function<Status(Json& card)>& edit) {
  Json state = *load_state();
  if (const Status status = status_of_card(state, place_of(device)); status != kSuccess) return status;
  Json& card = state.at("gpus").at(place_of(device));
  if (card.value("denied", false)) return kNoPermission;
  if (const int seconds = state.value("change_time", 0); seconds > 0) {
    std::ofstream(folder() / "calls.log", std::ios::app) << getpid() << " pausing\n";
    std::this_thread::sleep_for(std::chrono::seconds(seconds));
  }
  const Status status = edit(card);
  if (status == kSuccess && !state.value("ignores_changes", false)) save_state(state);
  return status;
}

Status set_clocks(Json& card, const std::string& memory, const std::string& graphics) {
  if (status_of_cell(card.value("clocks.applications.graphics", "")) != kSuccess) return kNotSupported;
  if (graphics != "585 MHz" && graphics != "900 MHz" && graphics != "1005 MHz") return kInvalidArgument;
  for (const std::string kind : {"clocks.applications", "clocks.current"}) {
    card[kind + ".memory"] = memory;
    card[kind + ".graphics"] = graphics;
  }
  return kSuccess;
}

Status list_processes(Device device, unsigned* count, ProcessEntry* entries) {
  return ask(device, [&](const Json& card) {
    if (card.contains("process_error")) return status_of_cell(card.at("process_error"));
    std::vector<ListedProcess> found = processes_on(card);
    found.resize(std::min<std::size_t>(found.size(), *count));
    *count = static_cast<unsigned>(found.size());
    for (const ListedProcess& process : found) *entries++ = {process.pid, 500 * kMebibyte, ~0U, ~0U};
    return kSuccess;
  });
}

/// nvidia-smi makes some calls through a table that NVIDIA does not publish.
template <std::size_t kEntry>
Status unpublished(std::uintptr_t first, void* second, void* third, void* fourth) {
  constexpr std::size_t kCommonAncestor = 23;
  constexpr std::size_t kAddressAsNumbers = 75;
  constexpr std::size_t kAddressAsText = 81;
  constexpr std::size_t kComputeProcesses = 213;
  constexpr int kAcrossSockets = 4;
  if (kEntry == kCommonAncestor) *static_cast<int*>(third) = kAcrossSockets;
  if (kEntry == kComputeProcesses)
    return list_processes(first, static_cast<unsigned*>(second), static_cast<ProcessEntry*>(third));
  // These two take an index, so they work for a card that gives no handle.
  if (kEntry == kAddressAsText)
    copy_text(address_of(static_cast<unsigned>(first)).short_address.data(), static_cast<char*>(second), 16);
  if (kEntry == kAddressAsNumbers) {
    const PciInfo info = address_of(static_cast<unsigned>(first));
    *static_cast<unsigned*>(second) = info.domain;
    *static_cast<unsigned*>(third) = info.bus;
    *static_cast<unsigned*>(fourth) = info.device;
  }
  return kSuccess;
}

/// Its first entry is its size.
template <std::size_t... kEntries>
const void* unpublished_table(std::index_sequence<kEntries...> /*entries*/) {
  static const std::array<std::uintptr_t, sizeof...(kEntries) + 1> table{
      sizeof table, reinterpret_cast<std::uintptr_t>(&unpublished<kEntries + 1>)...};
  return table.data();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
#pragma GCC visibility push(default)
extern "C" {

Status nvmlInit_v2() {
  const Json state = *load_state();
  if (state.value("hang", false)) std::this_thread::sleep_for(std::chrono::hours(1));
  return state.value("has_driver", true) ? kSuccess : kDriverNotLoaded;
}
Status nvmlInitWithFlags(unsigned /*flags*/) { return nvmlInit_v2(); }
Status nvmlShutdown() { return kSuccess; }

Status nvmlInternalGetExportTable(const void** table, const void* /*id*/) {
  *table = unpublished_table(std::make_index_sequence<399>());
  return kSuccess;
}

const char* nvmlErrorString(Status status) {
  switch (status) {
    case kSuccess: return "Success";
    case kInvalidArgument: return "Invalid Argument";
    case kNotSupported: return "Not Supported";
    case kNoPermission: return "Insufficient Permissions";
    case kNotFound: return "Not Found";
    case kDriverNotLoaded: return "Driver Not Loaded";
    case kGpuIsLost: return "GPU is lost";
    default: return "Unknown Error";
  }
}

Status nvmlSystemGetDriverVersion(char* out, unsigned room) {
  copy_text(load_state()->value("/gpus/0/driver_version"_json_pointer, ""), out, room);
  return kSuccess;
}

Status nvmlSystemGetProcessName(unsigned pid, char* out, unsigned room) {
  std::string name;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/cmdline"), name, '\0');
  const Json state = *load_state();
  for (const Json& card : state.at("gpus")) {
    for (const ListedProcess& process : processes_on(card)) {
      if (process.pid == pid && !process.name.empty()) name = process.name;
    }
  }
  copy_text(name, out, room);
  return name.empty() ? kNotFound : kSuccess;
}

Status nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(load_state()->at("gpus").size());
  return kSuccess;
}

Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  *device = index + 1;
  return status_of_card(*load_state(), index);
}

Status nvmlDeviceGetIndex(Device device, unsigned* out) { return give_number(device, "index", out); }

Status nvmlDeviceGetUUID(Device device, char* out, unsigned room) {
  if (partition_of(device) == 0) return give_text(device, "uuid", out, room);
  return ask(device, [&](const Json& card) {
    copy_text(card.at("mig_devices").at(partition_of(device) - 1), out, room);
    return kSuccess;
  });
}

Status nvmlDeviceGetName(Device device, char* out, unsigned room) {
  if (partition_of(device) == 0) return give_text(device, "name", out, room);
  return ask_cell(device, "name",
                  [&](const std::string& name) { copy_text(name + " MIG 1g.10gb", out, room); });
}

Status nvmlDeviceGetPciInfo_v3(Device device, PciInfo* out) {
  *out = address_of(place_of(device));
  return kSuccess;
}

Status nvmlDeviceGetPciInfoExt(Device device, LongPciInfo* out) {
  const PciInfo info = address_of(place_of(device));
  *out = {.version = out->version,
          .domain = info.domain,
          .bus = info.bus,
          .device = info.device,
          .address = info.address};
  return kSuccess;
}

Status nvmlDeviceGetSerial(Device device, char* out, unsigned room) {
  return give_text(device, "serial", out, room);
}
Status nvmlDeviceGetVbiosVersion(Device device, char* out, unsigned room) {
  return give_text(device, "vbios_version", out, room);
}
Status nvmlDeviceGetPersistenceMode(Device device, unsigned* out) {
  return give_switch(device, "persistence_mode", out);
}
Status nvmlDeviceGetDisplayActive(Device device, unsigned* out) {
  return give_switch(device, "display_active", out);
}
Status nvmlDeviceGetEccMode(Device device, unsigned* now, unsigned* /*next*/) {
  return give_switch(device, "ecc.mode.current", now);
}
Status nvmlDeviceGetMigMode(Device device, unsigned* now, unsigned* /*next*/) {
  return give_switch(device, "mig.mode.current", now);
}

Status nvmlDeviceGetMaxMigDeviceCount(Device device, unsigned* count) {
  return ask(device, [&](const Json& card) {
    *count = static_cast<unsigned>(card.value("mig_devices", Json::array()).size());
    return kSuccess;
  });
}

Status nvmlDeviceGetMigDeviceHandleByIndex(Device device, unsigned number, Device* out) {
  *out = device | Device{number + 1} << 8;
  return kSuccess;
}

Status nvmlDeviceGetCudaComputeCapability(Device device, int* major, int* minor) {
  return ask_cell(device, "compute_cap",
                  [&](const std::string& cell) { std::sscanf(cell.c_str(), "%d.%d", major, minor); });
}

Status nvmlDeviceGetUtilizationRates(Device device, unsigned* out) {
  give_number(device, "utilization.memory", &out[1]);
  return give_number(device, "utilization.gpu", &out[0]);
}

Status nvmlDeviceGetMemoryInfo_v2(Device device, MemoryInfo* out) {
  *out = {out->version};
  give_number(device, "memory.total", &out->total, kMebibyte);
  const Status status = give_number(device, "memory.used", &out->used, kMebibyte);
  out->free = out->total - out->used;
  return status;
}

Status nvmlDeviceGetMemoryInfo(Device device, Large* out) {
  MemoryInfo info{};
  const Status status = nvmlDeviceGetMemoryInfo_v2(device, &info);
  std::ranges::copy(std::array{info.total, info.free, info.used}, out);
  return status;
}

Status nvmlDeviceGetTemperature(Device device, int /*sensor*/, unsigned* out) {
  return give_number(device, "temperature.gpu", out);
}

Status nvmlDeviceGetTotalEccErrors(Device device, int /*kind*/, int /*since*/, Large* out) {
  return give_number(device, "ecc.errors.uncorrected.volatile.total", out);
}

Status nvmlDeviceGetCurrentClocksThrottleReasons(Device device, Large* out) {
  return give_number(device, "clocks_event_reasons.active", out);
}

Status nvmlDeviceGetSupportedClocksThrottleReasons(Device /*device*/, Large* out) {
  *out = 0x1ff;
  return kSuccess;
}

Status nvmlDeviceGetClockInfo(Device device, int clock, unsigned* out) {
  return give_clock(device, "current", clock, out);
}
Status nvmlDeviceGetMaxClockInfo(Device device, int clock, unsigned* out) {
  return give_clock(device, "max", clock, out);
}
Status nvmlDeviceGetApplicationsClock(Device device, int clock, unsigned* out) {
  return give_clock(device, "applications", clock, out);
}
Status nvmlDeviceGetDefaultApplicationsClock(Device device, int clock, unsigned* out) {
  return give_clock(device, "default_applications", clock, out);
}

Status nvmlDeviceGetPowerUsage(Device device, unsigned* out) {
  return give_number(device, "power.draw", out, 1000);
}
Status nvmlDeviceGetPowerManagementLimit(Device device, unsigned* out) {
  return give_number(device, "power.limit", out, 1000);
}

Status nvmlDeviceGetPowerManagementLimitConstraints(Device device, unsigned* least, unsigned* most) {
  give_number(device, "power.min_limit", least, 1000);
  return give_number(device, "power.max_limit", most, 1000);
}

/// The counter is a file that is named as the card's UUID.
Status nvmlDeviceGetTotalEnergyConsumption(Device device, Large* millijoules) {
  return ask(device, [&](const Json& card) {
    return std::ifstream(folder() / card.value("uuid", "")) >> *millijoules ? kSuccess : kNotSupported;
  });
}

Status nvmlDeviceGetFieldValues(Device device, int count, FieldValue* values) {
  static const std::map<unsigned, std::string> watts{
      {187, "power.min_limit"}, {188, "power.max_limit"}, {190, "power.limit"}, {192, "power.limit"}};
  constexpr unsigned kLinksToSwitch = 147;
  constexpr int kUnsignedType = 1;
  for (FieldValue* value = values; value < values + count; ++value) {
    *value = {value->field,
              value->scope,
              0,
              0,
              kUnsignedType,
              value->field == kLinksToSwitch ? kSuccess : kNotSupported};
    if (watts.contains(value->field))
      value->status = give_number(device, watts.at(value->field), &value->value, 1000);
  }
  return kSuccess;
}

/// A card's `links` are as in {"2": "NV4"}: four links to card 2.
Status nvmlDeviceGetNvLinkRemotePciInfo_v2(Device device, unsigned link, PciInfo* out) {
  return ask(device, [&](const Json& card) {
    std::vector<std::size_t> ends;
    for (const auto& [other, kind] : card.value("links", std::map<std::string, std::string>()))
      ends.insert(ends.end(), std::stoul(kind.substr(2)), std::stoul(other));
    if (link >= ends.size()) return kNotSupported;
    *out = address_of(ends[link]);
    return kSuccess;
  });
}

Status nvmlDeviceGetCpuAffinity(Device device, unsigned words, unsigned long* mask) {
  std::fill_n(mask, words, 0);
  return ask_cell(device, "cpus", [&](const std::string& range) {
    for (int cpu = std::stoi(range); cpu <= std::stoi(range.substr(range.find('-') + 1)); ++cpu)
      *mask |= 1UL << cpu;
  });
}

Status nvmlDeviceGetMemoryAffinity(Device device, unsigned words, unsigned long* mask, int /*scope*/) {
  std::fill_n(mask, words, 0);
  return ask_cell(device, "node", [&](const std::string& node) { *mask = 1UL << std::stoi(node); });
}

Status nvmlDeviceSetPersistenceMode(Device device, unsigned mode) {
  return change(device, [&](Json& card) {
    card["persistence_mode"] = mode == 0 ? "Disabled" : "Enabled";
    return kSuccess;
  });
}

Status nvmlDeviceSetPowerManagementLimit(Device device, unsigned milliwatts) {
  return change(device, [&](Json& card) {
    card["power.limit"] = std::to_string(milliwatts / 1000) + ".00 W";
    return kSuccess;
  });
}

Status nvmlDeviceSetPowerManagementLimit_v2(Device device, const PowerValue* value) {
  return nvmlDeviceSetPowerManagementLimit(device, value->milliwatts);
}

Status nvmlDeviceSetApplicationsClocks(Device device, unsigned memory, unsigned graphics) {
  return change(device, [&](Json& card) {
    return set_clocks(card, std::to_string(memory) + " MHz", std::to_string(graphics) + " MHz");
  });
}

Status nvmlDeviceResetApplicationsClocks(Device device) {
  return change(device, [](Json& card) {
    return set_clocks(card, card.at("clocks.default_applications.memory"),
                      card.at("clocks.default_applications.graphics"));
  });
}

Status nvmlDeviceSetGpuLockedClocks(Device device, unsigned least, unsigned most) {
  return change(device, [&](Json& card) {
    card["lock"] = std::to_string(least) + "," + std::to_string(most);
    return kSuccess;
  });
}

Status nvmlDeviceResetGpuLockedClocks(Device device) {
  return change(device, [](Json& card) {
    card.erase("lock");
    return kSuccess;
  });
}

Status nvmlDeviceSetMemoryLockedClocks(Device /*device*/, unsigned /*least*/, unsigned /*most*/) {
  return kNotSupported;
}
Status nvmlDeviceGetNumaNodeId(Device /*device*/, unsigned* /*node*/) { return kNotSupported; }

Status nvmlDeviceGetArchitecture(Device /*device*/, unsigned* out) {
  constexpr unsigned kTuring = 6;
  *out = kTuring;
  return kSuccess;
}

Status nvmlDeviceGetBrand(Device /*device*/, unsigned* out) {
  constexpr unsigned kTesla = 2;
  *out = kTesla;
  return kSuccess;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

}  // namespace stand_in
