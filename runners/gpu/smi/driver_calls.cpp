#include "runners/gpu/smi/driver_calls.hpp"

#include <dlfcn.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "base/clock.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/kernel.hpp"
#include "base/text.hpp"
#include "sweeps/spec/driver_path.hpp"

namespace sweepd {
namespace {

/// Our helpers start without the daemon's variables, so the loader does not search its library path.
void* open_driver_library(const HostAccess& host, const char* name) {
  Strings folders{Path(host.nvidia_smi).parent_path()};
  append(folders, split(host.library_path, ':'));
  for (const std::string& folder : folders) {
    const Path file = Path(folder) / name;
    if (file.is_absolute() && is_present(file)) return dlopen(file.c_str(), RTLD_LAZY);
  }
  return dlopen(name, RTLD_LAZY);
}

template <typename... Arguments>
bool call_driver(void* library, const char* name, Arguments... arguments) {
  if (library == nullptr) return false;
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr && function(arguments...) == 0;
}

/// In a child, as a call may hang in the driver. Empty if it does.
std::string ask_in_child(const HostAccess& host, const std::function<std::string()>& question) {
  Pipe answer = make_pipe();
  const pid_t child = fork();
  if (child < 0) return "";
  if (child == 0) {
    dup2(answer.write.get(), STDOUT_FILENO);
    kernel::close_from(STDERR_FILENO + 1);  // If it hangs, it must hold no lock of ours.
    _exit(try_write_all(STDOUT_FILENO, question()) ? 0 : 1);
  }
  answer.write = {};
  pollfd answered{answer.read.get(), POLLIN, 0};
  const bool has_answered = poll(&answered, 1, poll_milliseconds(host.nvidia_smi_timeout)) > 0;
  std::array<char, 16 * kKiB> buffer{};
  const ssize_t count = has_answered ? read(answer.read.get(), buffer.data(), buffer.size()) : 0;
  kill(child, SIGKILL);
  if (has_answered) waitpid(child, nullptr, 0);
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

std::string ask_for_millijoules(const HostAccess& host, const std::vector<int>& indexes) {
  void* library = open_driver_library(host, kNvmlLibrary);
  if (!call_driver(library, "nvmlInit_v2")) return "";
  unsigned long long total = 0;
  for (const int index : indexes) {
    void* card = nullptr;
    unsigned long long millijoules = 0;
    if (!call_driver(library, "nvmlDeviceGetHandleByIndex_v2", static_cast<unsigned>(index), &card) ||
        !call_driver(library, "nvmlDeviceGetTotalEnergyConsumption", card, &millijoules))
      return "";
    total += millijoules;
  }
  return std::to_string(total);
}

std::string uuid_text(const std::array<unsigned char, 16>& bytes) {
  std::string text = "GPU";
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const bool starts_group = at == 0 || at == 4 || at == 6 || at == 8 || at == 10;
    text += formatted("{}{:02x}", starts_group ? "-" : "", bytes[at]);
  }
  return text;
}

constexpr const char* kNotInstalled = "not installed";

/// A line for each card, in CUDA's order.
std::string ask_for_cuda_cards(const HostAccess& host, const Variables& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  void* library = open_driver_library(host, kCudaLibrary);
  if (library == nullptr) return kNotInstalled;
  int count = 0;
  if (!call_driver(library, "cuInit", 0U) || !call_driver(library, "cuDeviceGetCount", &count)) return "";
  std::string lines;
  for (int number = 0; number < count; ++number) {
    int device = 0;
    std::array<unsigned char, 16> uuid{};
    const bool has_answered = call_driver(library, "cuDeviceGet", &device, number) &&
                              call_driver(library, "cuDeviceGetUuid", uuid.data(), device);
    lines += (has_answered ? uuid_text(uuid) : "unknown") + '\n';
  }
  return lines;
}

}  // namespace

std::optional<double> read_energy_counters(const HostAccess& host, const std::vector<int>& indexes) {
  const auto millijoules =
      parse_number(ask_in_child(host, [&] { return ask_for_millijoules(host, indexes); }));
  return millijoules ? std::optional(*millijoules / 1000) : std::nullopt;
}

std::optional<Strings> read_cuda_cards(const HostAccess& host, const Variables& variables) {
  const std::string answer = ask_in_child(host, [&] { return ask_for_cuda_cards(host, variables); });
  return answer == kNotInstalled ? std::nullopt : std::optional(split_words(answer));
}

}  // namespace sweepd
