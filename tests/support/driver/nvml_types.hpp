// The layouts and numbers of NVML's interface, as far as the stand-in needs them.
#pragma once

#include <array>
#include <cstdint>

namespace stand_in {

enum Status : int {
  kSuccess = 0,
  kInvalidArgument = 2,
  kNotSupported = 3,
  kNoPermission = 4,
  kNotFound = 6,
  kDriverNotLoaded = 9,
  kGpuIsLost = 15,
  kUnknownError = 999,
};

/// A card's place in the state's list plus one, and for a MIG device its number plus one in the next byte.
using Device = std::uintptr_t;
using Large = unsigned long long;

struct PciInfo {
  std::array<char, 16> short_address;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> address;
};

struct LongPciInfo {
  unsigned version, domain, bus, device, device_id, subsystem_id, base_class, sub_class;
  std::array<char, 32> address;
};

struct PowerValue {
  unsigned version;
  unsigned char scope;
  unsigned milliwatts;
};

struct MemoryInfo {
  unsigned version;
  Large total, reserved, free, used;
};

struct FieldValue {
  unsigned field, scope;
  long long time, latency;
  int type;
  Status status;
  Large value;
};

/// As nvidia-smi gets it through the library's unpublished table.
struct ProcessEntry {
  unsigned pid;
  Large memory;
  unsigned gpu_instance, compute_instance;
  Large protected_memory;
  std::array<char, 4096> name;
};

}  // namespace stand_in
