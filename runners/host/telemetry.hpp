#pragma once

#include <optional>

#include "runners/gpu/backend.hpp"
#include "runners/gpu/gpu_sample.hpp"
#include "runners/host/container.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

struct HostSample {
  double time = 0;               ///< Seconds since the job started.
  std::optional<double> cpu;     ///< Percent of all CPUs, since the sample before.
  std::optional<double> memory;  ///< MiB in use on the host.
};
SWEEPD_DECLARE_JSON(HostSample);

/// What the monitor recorded during one job.
struct Telemetry {
  std::vector<HostSample> host;
  std::map<std::string, std::vector<GpuSample>> gpus;  ///< By index.

  [[nodiscard]] bool empty() const { return host.empty() && gpus.empty(); }
};
SWEEPD_DECLARE_JSON(Telemetry);

/// What the supervisor watches during the job.
struct WatchSpec {
  HostAccess host;
  GpuChoice gpus;
  Seconds interval{0};       ///< Zero: check at the end only.
  bool shares_cpus = false;  ///< With other slots, whose load is then not foreign.
  /// The sweep has named the job's CPUs, and so expects to have them to itself.
  bool are_cpus_reserved = false;
  std::optional<CpuQuota> quota;
  // For a slot.
  GpuChoice all_gpus;
  Path feed;
};
SWEEPD_DECLARE_JSON(WatchSpec);

/// What a job took of its cards, all together.
struct GpuCosts {
  std::optional<double> energy;       ///< Joules.
  bool is_estimate = false;           ///< From samples of the power, and not from a counter.
  std::optional<double> peak_memory;  ///< Bytes.
};
SWEEPD_DECLARE_JSON(GpuCosts);

constexpr std::size_t kMostSamples = 1000;

// What a sample that is thinned out leaves to the one before it.
inline void inherit(HostSample& /*kept*/, const HostSample& /*dropped*/) {}
inline void inherit(GpuSample& kept, const GpuSample& dropped) { kept.reasons |= dropped.reasons; }

/// Evenly spaced samples of a job of any length: when it is full, it keeps every other one.
template <typename Sample>
class BoundedSeries {
 public:
  void add(const Sample& sample) {
    if (seen_++ % stride_ != 0) return inherit(samples_.back(), sample);
    if (samples_.size() == kMostSamples) halve();
    samples_.push_back(sample);
  }
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

 private:
  void halve() {
    for (std::size_t at = 0; at < kMostSamples / 2; ++at) {
      samples_[at] = samples_[2 * at];
      inherit(samples_[at], samples_[2 * at + 1]);
    }
    samples_.resize(kMostSamples / 2);
    stride_ *= 2;
  }

  std::vector<Sample> samples_;
  std::size_t seen_ = 0;
  std::size_t stride_ = 1;
};

}  // namespace sweepd
