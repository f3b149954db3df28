#pragma once

#include "runners/host/kernel_files.hpp"
#include "runners/step.hpp"
#include "runners/supervisor/gpu_watch.hpp"
#include "runners/supervisor/process_tree.hpp"
#include "runners/supervisor/service_link.hpp"

namespace sweepd {

/// Samples the host from the moment it is made, and says in the end whether the job was disturbed.
class Monitor {
 public:
  Monitor(const WatchSpec& spec, const CpuList& pinned, const ProcessTree& tree,
          const std::optional<ServiceLink>& service);

  /// To poll; negative ones are not in use.
  [[nodiscard]] std::array<int, 2> fds() const { return gpus_ ? gpus_->fds() : std::array{-1, -1}; }
  [[nodiscard]] Seconds until_next_sample() const;
  /// Call when a descriptor is readable or a sample is due.
  void serve();
  /// Fills in what it saw. Returns the processes on the cards whose owners it could not tell.
  std::vector<GpuProcess> finish(bool was_stopped, ExitRecord& record);

 private:
  [[nodiscard]] std::optional<CpuTimes> cpu_times(const CpuList& cpus) const;
  [[nodiscard]] Seconds own_cpu_time() const;
  void sample_host();
  void judge_cpu_load(ExitRecord& record);
  void judge_quota(ExitRecord& record) const;

  const WatchSpec& spec_;
  const CpuList& pinned_;
  const ProcessTree& tree_;
  const std::optional<ServiceLink>& service_;
  Stopwatch clock_;
  Seconds sampled_at_{0};
  std::optional<CpuTimes> last_times_;
  std::optional<CpuTimes> pinned_at_start_;
  Seconds own_at_start_{0};
  Seconds throttled_at_start_{0};
  BoundedSeries<HostSample> host_;
  Validity validity_;
  std::optional<GpuWatch> gpus_;
};

}  // namespace sweepd
