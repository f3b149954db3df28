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

/// Whether other processes took enough of some CPUs to matter. `everyone` is the time that processes ran on
/// them, and `own` the job's part of it.
bool is_foreign_load(Seconds elapsed, Seconds everyone, Seconds own);

/// Gathers an attempt's disturbances, naming each cause once.
class Validity {
 public:
  void take_sample(const ChosenGpu& gpu, const GpuSample& sample);
  void take_foreign_process(const ChosenGpu& gpu, const GpuProcess& process);
  void take_cpu_load(const CpuList& pinned, Seconds elapsed, Seconds everyone, Seconds own);
  /// A number that nobody could vouch for is not a valid one.
  void take_blindness(const std::string& cause);

  [[nodiscard]] Strings disturbances() const;

 private:
  /// The remedy depends on all of a job's samples.
  struct ClockTrouble {
    GpuClocks locked;
    std::string slip;
    double lowest_clock = 0;
    bool was_capped = false;
    bool was_slowed = false;
  };

  void note(const std::string& cause, const std::string& text);
  static std::string describe_clocks(int index, const ClockTrouble& trouble);

  std::set<std::string> causes_;
  Strings disturbances_;
  std::map<int, ClockTrouble> clocks_;  ///< By the card's index.
};

}  // namespace sweepd
