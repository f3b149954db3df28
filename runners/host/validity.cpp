#include "runners/host/validity.hpp"

#include "base/format.hpp"
#include "base/units.hpp"

namespace sweepd {
namespace {

constexpr unsigned kSlowdowns = kHardwareSlowdown | kSoftwareThermal | kHardwareThermal | kPowerBrake;
/// The driver moves a lock to the nearest step, and steps are 15 MHz apart.
constexpr double kClockTolerance = 14;

// The kernel counts CPU time in ticks and does some of a job's work in threads of its own, so foreign load
// must pass all three.
constexpr Seconds kLeastForeignTime{0.25};
constexpr double kLeastShareOfOneCpu = 0.1;
constexpr double kLeastShareOfOwnTime = 0.02;

bool is_working(const GpuSample& sample) {
  return (sample.reasons & kGpuIdle) == 0 && sample.utilization != 0.0;
}

}  // namespace

std::string clock_slip(const GpuSample& sample, const GpuClocks& locked) {
  const auto slip = [](const char* name, std::optional<double> seen, std::optional<int> set) {
    return seen && set && std::abs(*seen - *set) > kClockTolerance
               ? formatted("the {} clock ran at {:.0f} MHz, though locked at {}", name, *seen, *set)
               : "";
  };
  if (!is_working(sample)) return "";
  const std::string graphics = slip("graphics", sample.graphics_clock, locked.graphics);
  return graphics.empty() ? slip("memory", sample.memory_clock, locked.memory) : graphics;
}

void Validity::note(const std::string& cause, const std::string& text) {
  constexpr std::size_t kMostCauses = 20;
  if (causes_.size() < kMostCauses && causes_.insert(cause).second) disturbances_.push_back(text);
}

void Validity::take_sample(const ChosenGpu& gpu, const GpuSample& sample) {
  const unsigned harmful = kSlowdowns | (gpu.locked.graphics && is_working(sample) ? kPowerCap : 0U);
  for (const std::string& reason : reason_names(sample.reasons & harmful))
    note(gpu.uuid + reason, formatted("GPU {} was throttled ({})", gpu.index, reason));
  if (const std::string slip = clock_slip(sample, gpu.locked); !slip.empty())
    note(gpu.uuid, formatted("on GPU {} {}{}", gpu.index, slip,
                             gpu.locked.method == ClockMethod::kLock
                                 ? ""
                                 : "; if it always does, set 'method: lock' in gpu_clocks"));
}

void Validity::take_foreign_process(const ChosenGpu& gpu, const GpuProcess& process) {
  note(std::to_string(process.pid),
       formatted("the foreign process {} used GPU {}", describe(process), gpu.index));
}

void Validity::take_cpu_load(const CpuList& pinned, Seconds elapsed, Seconds everyone, Seconds own) {
  const Seconds foreign = everyone - own;
  if (foreign <= std::max({kLeastForeignTime, elapsed * kLeastShareOfOneCpu, own * kLeastShareOfOwnTime}))
    return;
  note("cpu", formatted("foreign load took {} of the pinned CPUs ({}) in {}", format_elapsed(foreign),
                        format_cpu_list(pinned), format_elapsed(elapsed)));
}

void Validity::take_blindness(const std::string& cause) {
  note("blind", "the GPU could not be watched: " + cause);
}

}  // namespace sweepd
