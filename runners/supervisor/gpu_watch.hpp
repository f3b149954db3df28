#pragma once

#include <memory>
#include <set>

#include "base/clock.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/gpu/gpu_sample.hpp"
#include "runners/host/telemetry.hpp"
#include "runners/host/validity.hpp"
#include "runners/step.hpp"
#include "runners/supervisor/gpu_meter.hpp"

namespace sweepd {

/// Follows the chosen cards during a job.
class GpuWatch {
 public:
  GpuWatch(const WatchSpec& spec, std::uint64_t mark, Validity& validity);

  [[nodiscard]] std::array<int, 2> fds() const { return stream_ ? stream_->fds() : std::array{-1, -1}; }
  void count_as_own(const OwnStep& step) { own_.own_steps.push_back(step); }
  /// Takes what has come.
  void serve();
  /// Ends the stream. With `last_look`, asks once more, which covers a job shorter than the interval.
  /// Returns the processes whose owners it could not tell.
  std::vector<GpuProcess> finish(bool last_look, ExitRecord& record);

 private:
  void take_reading(const GpuReading& reading);
  void take_process(const GpuProcess& process);
  [[nodiscard]] bool has_just_ended(pid_t pid) const;
  void require_recent_reading();

  const WatchSpec& spec_;
  Validity& validity_;
  std::unique_ptr<GpuBackend> backend_;
  GpuChoice own_;  ///< The spec's, with this step and its service among the run's.
  GpuMeter meter_;
  StringMap faults_;
  Stopwatch clock_;
  Stopwatch since_reading_;
  pid_t pid_at_start_;
  std::unique_ptr<GpuStream> stream_;
  std::map<int, BoundedSeries<GpuSample>> series_;
  std::set<pid_t> judged_;  ///< Each is judged once, as less can be learnt of it after its end.
  std::vector<GpuProcess> suspects_;
  bool are_owners_unchecked_ = false;
};

}  // namespace sweepd
