#pragma once

#include "base/clock.hpp"
#include "base/process_handle.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// What an attempt's supervisor knows of the step that serves it. All of it is in that step's folder.
class ServiceLink {
 public:
  static constexpr Seconds kBetweenLooks{1};

  /// Marks the service as used.
  explicit ServiceLink(Path folder);

  [[nodiscard]] const ExitRecord& record() const { return record_; }
  [[nodiscard]] OwnStep step() const { return {start_.mark, start_.supervisor.pid}; }
  [[nodiscard]] bool was_used_before() const { return was_used_before_; }
  /// Becomes readable once the service is gone.
  [[nodiscard]] int fd() const { return supervisor_.fd(); }
  [[nodiscard]] bool is_gone() const;
  /// Whether its port has been closed at two looks in a row, as when a server dies under its wrapper.
  bool has_stopped_listening();
  /// With the end of its log. Empty while it serves.
  [[nodiscard]] std::string failure() const;
  [[nodiscard]] std::string log_end() const;
  /// Of all its processes so far.
  [[nodiscard]] Seconds cpu_time() const;

 private:
  Path folder_;
  StartRecord start_;
  ExitRecord record_;
  ProcessHandle supervisor_;
  bool was_used_before_;
  Stopwatch since_look_;
  int closed_looks_ = 0;
};

}  // namespace sweepd
