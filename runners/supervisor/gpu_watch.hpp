#pragma once

#include <memory>
#include <set>

#include "base/clock.hpp"
#include "base/fd.hpp"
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
  void count_as_own(std::uint64_t mark) { marks_.push_back(mark); }
  /// Takes what has come.
  void serve();
  /// Ends the stream. With `last_look`, asks once more, which covers a job shorter than the interval.
  /// Returns what the driver holds against the job itself.
  std::string finish(bool last_look, ExitRecord& record);

 private:
  void take_reading(const GpuReading& reading);
  void take_process(const GpuProcess& process);
  std::string read_kernel_log();
  bool is_foreign(pid_t pid);
  void require_recent_reading();

  const WatchSpec& spec_;
  Validity& validity_;
  std::unique_ptr<GpuBackend> backend_;
  std::vector<std::uint64_t> marks_;
  Fd kernel_log_;
  GpuMeter meter_;
  std::string fault_;
  Stopwatch clock_;
  Stopwatch since_reading_;
  pid_t pid_at_start_;
  std::unique_ptr<GpuStream> stream_;
  std::map<int, BoundedSeries<GpuSample>> series_;
  std::set<pid_t> own_;
  std::map<pid_t, Seconds> unseen_since_;
};

}  // namespace sweepd
