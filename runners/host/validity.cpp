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

bool is_foreign_load(Seconds elapsed, Seconds everyone, Seconds own) {
  return everyone - own >
         std::max({kLeastForeignTime, elapsed * kLeastShareOfOneCpu, own * kLeastShareOfOwnTime});
}

void Validity::note(const std::string& cause, const std::string& text) {
  constexpr std::size_t kMostCauses = 20;
  if (causes_.size() < kMostCauses && causes_.insert(cause).second) disturbances_.push_back(text);
}

void Validity::take_sample(const ChosenGpu& gpu, const GpuSample& sample) {
  for (const std::string& reason : reason_names(sample.reasons & kSlowdowns))
    note(gpu.uuid + reason, formatted("GPU {} was throttled ({})", gpu.index, reason));
  const bool is_capped = gpu.locked.graphics && is_working(sample) && (sample.reasons & kPowerCap) != 0;
  const std::string slip = clock_slip(sample, gpu.locked);
  if (!is_capped && slip.empty()) return;
  const double locked = gpu.locked.graphics.value_or(0);
  ClockTrouble& trouble =
      clocks_.try_emplace(gpu.index, ClockTrouble{gpu.locked, slip, locked}).first->second;
  trouble.lowest_clock = std::min(trouble.lowest_clock, sample.graphics_clock.value_or(locked));
  trouble.was_capped |= is_capped;
  trouble.was_slowed |= (sample.reasons & kSlowdowns) != 0;
}

std::string Validity::describe_clocks(int index, const ClockTrouble& trouble) {
  if (trouble.was_capped) {
    const int locked = trouble.locked.graphics.value_or(0);
    const std::string example =
        trouble.lowest_clock < locked ? formatted(", such as {:.0f} MHz", trouble.lowest_clock) : "";
    return formatted(
        "GPU {} met its power limit (sw_power_cap) at the locked {} MHz; set a lower clock in "
        "gpu_clocks{}",
        index, locked, example);
  }
  const bool may_ignore_setting = trouble.locked.method != ClockMethod::kLock && !trouble.was_slowed;
  return formatted("on GPU {} {}{}", index, trouble.slip,
                   may_ignore_setting ? "; if it always does, set 'method: lock' in gpu_clocks" : "");
}

Strings Validity::disturbances() const {
  Strings all = disturbances_;
  for (const auto& [index, trouble] : clocks_) all.push_back(describe_clocks(index, trouble));
  return all;
}

void Validity::take_foreign_process(const ChosenGpu& gpu, const GpuProcess& process) {
  note(std::to_string(process.pid),
       formatted("the foreign process {} used GPU {}", describe(process), gpu.index));
}

void Validity::take_cpu_load(const CpuList& pinned, Seconds elapsed, Seconds everyone, Seconds own) {
  if (!is_foreign_load(elapsed, everyone, own)) return;
  note("cpu", formatted("foreign load took {} of the pinned CPUs ({}) in {}", format_elapsed(everyone - own),
                        format_cpu_list(pinned), format_elapsed(elapsed)));
}

void Validity::take_blindness(const std::string& cause) {
  note("blind", "the GPU could not be watched: " + cause);
}

}  // namespace sweepd
