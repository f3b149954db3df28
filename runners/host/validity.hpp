#pragma once

// Whether what the monitor saw spoils an attempt's numbers. Decisions only.

#include <set>

#include "base/cpu_list.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/gpu/gpu_sample.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// How a working card's clock differs from where it was locked; empty if it does not, or the card is idle.
std::string clock_slip(const GpuSample& sample, const GpuClocks& locked);

/// Gathers an attempt's disturbances, naming each cause once.
class Validity {
 public:
  void take_sample(const ChosenGpu& gpu, const GpuSample& sample);
  void take_foreign_process(const ChosenGpu& gpu, const GpuProcess& process);
  /// `everyone` is the time that processes ran on the pinned CPUs, and `own` the job's part of it.
  void take_cpu_load(const CpuList& pinned, Seconds elapsed, Seconds everyone, Seconds own);
  /// A number that nobody could vouch for is not a valid one.
  void take_blindness(const std::string& cause);

  [[nodiscard]] const Strings& disturbances() const { return disturbances_; }

 private:
  void note(const std::string& cause, const std::string& text);

  std::set<std::string> causes_;
  Strings disturbances_;
};

}  // namespace sweepd
