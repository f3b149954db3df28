// A stand-in for NVIDIA's library. A card's energy counter is a file named as its UUID, beside this.
#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, const void** card) {
  *card = uuid;
  return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(const void* card, unsigned long long* millijoules) {
  constexpr int kNotSupported = 3;
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&nvmlInit_v2), &library);
  std::ifstream counter(
      std::filesystem::path(library.dli_fname).replace_filename(static_cast<const char*>(card)));
  return counter >> *millijoules ? 0 : kNotSupported;
}
}
// NOLINTEND(readability-identifier-naming)
