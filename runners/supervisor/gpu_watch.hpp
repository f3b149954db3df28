#pragma once

#include "base/clock.hpp"
#include "runners/machine/telemetry.hpp"
#include "runners/machine/validity.hpp"
#include "runners/supervisor/query_loop.hpp"

namespace sweepd {

/// Follows the chosen cards during a job. nvidia-smi cannot list readings and processes in one query, so
/// there is one long-lived loop for each.
class GpuWatch {
 public:
  GpuWatch(const WatchSpec& spec, std::uint64_t mark, Validity& validity);

  [[nodiscard]] std::array<int, 2> fds() const {
    return {readings_ ? readings_->fd() : -1, processes_ ? processes_->fd() : -1};
  }
  /// Takes what the loops have printed.
  void serve();
  /// Ends the loops. With `last_look`, asks once more, which covers a job shorter than the interval.
  void finish(bool last_look, Telemetry& telemetry);

 private:
  void take_reading(const SmiRow& row);
  void take_process(const GpuProcess& process);
  bool is_foreign(pid_t pid);
  void require_recent_reading();

  const WatchSpec& spec_;
  Validity& validity_;
  NvidiaSmi smi_;
  std::vector<std::uint64_t> marks_;
  Stopwatch clock_;
  Stopwatch since_reading_;
  pid_t pid_at_start_;
  std::optional<QueryLoop> readings_;
  std::optional<QueryLoop> processes_;
  std::string last_message_;
  std::map<int, BoundedSeries<GpuSample>> series_;
  std::set<pid_t> own_;
  std::map<pid_t, Seconds> unseen_since_;
};

}  // namespace sweepd
