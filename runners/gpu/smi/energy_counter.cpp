#include "runners/gpu/smi/energy_counter.hpp"

#include <dlfcn.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/clock.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/kernel.hpp"

namespace sweepd {
namespace {

constexpr const char* kNvml = "libnvidia-ml.so.1";

template <typename... Arguments>
bool call_nvml(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr && function(arguments...) == 0;
}

std::optional<double> ask_nvml(const HostAccess& host, const Strings& uuids) {
  const Path beside = Path(host.nvidia_smi).parent_path() / kNvml;
  void* library = dlopen(beside.is_absolute() && is_present(beside) ? beside.c_str() : kNvml, RTLD_LAZY);
  if (library == nullptr || !call_nvml(library, "nvmlInit_v2")) return std::nullopt;
  double joules = 0;
  for (const std::string& uuid : uuids) {
    void* card = nullptr;
    unsigned long long millijoules = 0;
    if (!call_nvml(library, "nvmlDeviceGetHandleByUUID", uuid.c_str(), &card) ||
        !call_nvml(library, "nvmlDeviceGetTotalEnergyConsumption", card, &millijoules))
      return std::nullopt;
    joules += static_cast<double>(millijoules) / 1000;
  }
  return joules;
}

}  // namespace

// In a child, as a call may hang in the driver.
std::optional<double> read_energy_counters(const HostAccess& host, const Strings& uuids) {
  Pipe answer = make_pipe();
  const pid_t child = fork();
  if (child < 0) return std::nullopt;
  if (child == 0) {
    dup2(answer.write.get(), STDOUT_FILENO);
    kernel::close_from(STDERR_FILENO + 1);  // If it hangs, it must hold no lock of ours.
    const std::optional<double> joules = ask_nvml(host, uuids);
    _exit(joules && write(STDOUT_FILENO, &*joules, sizeof *joules) > 0 ? 0 : 1);
  }
  answer.write = {};
  pollfd answered{answer.read.get(), POLLIN, 0};
  const bool has_answered = poll(&answered, 1, poll_milliseconds(host.nvidia_smi_timeout)) > 0;
  double joules = 0;
  const bool has_value = has_answered && read(answer.read.get(), &joules, sizeof joules) == sizeof joules;
  kill(child, SIGKILL);
  if (has_answered) waitpid(child, nullptr, 0);
  return has_value ? std::optional(joules) : std::nullopt;
}

}  // namespace sweepd
