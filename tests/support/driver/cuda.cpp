// A stand-in for libcuda.so.1, with the calls that sweepd and tests/gpu make. It counts only the cards that
// answer. A kernel computes nothing: it takes a nanosecond for each turn that its first argument asks for.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <thread>

#include "tests/support/driver/cards.hpp"

namespace stand_in {
namespace {

constexpr int kInvalidDevice = 101;
constexpr int kNoDevice = 100;

std::vector<Json> visible_cards() {
  std::vector<Json> all = load_state()->at("gpus");
  std::erase_if(all, [](const Json& card) { return card.value("lost", false); });
  const char* names = std::getenv("CUDA_VISIBLE_DEVICES");
  if (names == nullptr) {
    // A MIG device hides the whole cards.
    const auto divided =
        std::ranges::find_if(all, [](const Json& card) { return card.contains("mig_devices"); });
    return divided == all.end() ? all : std::vector<Json>(1, *divided);
  }
  std::vector<Json> chosen;
  std::istringstream list(names);
  for (std::string name; std::getline(list, name, ',');) {
    for (std::size_t at = 0; at < all.size(); ++at) {
      if (name == std::to_string(at) || name == all[at].value("uuid", "")) chosen.push_back(all[at]);
    }
  }
  return chosen;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
#pragma GCC visibility push(default)
extern "C" {

int cuInit(unsigned /*flags*/) {
  return visible_cards().empty() || load_state()->value("cuda_fails", false) ? kNoDevice : 0;
}

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(visible_cards().size());
  return 0;
}

int cuDeviceGet(int* device, int number) {
  *device = number;
  return number < std::ssize(visible_cards()) ? 0 : kInvalidDevice;
}

int cuDeviceGetUuid(unsigned char* bytes, int device) {
  std::string digits = visible_cards().at(static_cast<std::size_t>(device)).value("uuid", "").substr(4);
  std::erase(digits, '-');
  for (std::size_t at = 0; at < digits.size(); at += 2)
    *bytes++ = static_cast<unsigned char>(std::stoul(digits.substr(at, 2), nullptr, 16));
  return 0;
}

/// From now until its end, the process is listed on the card. `pid_offset` makes its id the host's.
int cuDevicePrimaryCtxRetain(void** /*context*/, int device) {
  const std::string index = visible_cards().at(static_cast<std::size_t>(device)).value("index", "");
  const std::string name = index + "." + std::to_string(getpid() + load_state()->value("pid_offset", 0));
  return flock(open((folder() / "users" / name).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0644), LOCK_EX);
}

int cuCtxSetCurrent(void* /*context*/) { return 0; }
int cuCtxSynchronize() { return 0; }
int cuModuleLoadData(void** /*module*/, const void* /*image*/) { return 0; }
int cuModuleGetFunction(void** /*function*/, void* /*module*/, const char* /*name*/) { return 0; }

int cuLaunchKernel(void* /*function*/, unsigned /*grid_x*/, unsigned /*grid_y*/, unsigned /*grid_z*/,
                   unsigned /*block_x*/, unsigned /*block_y*/, unsigned /*block_z*/, unsigned /*shared*/,
                   void* /*stream*/, void** arguments, void** /*extra*/) {
  std::this_thread::sleep_for(std::chrono::nanoseconds(*static_cast<const long long*>(arguments[0])));
  return 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

}  // namespace stand_in
