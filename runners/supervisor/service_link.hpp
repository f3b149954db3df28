#pragma once

#include "base/fd.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// What an attempt's supervisor knows of the step that serves it. All of it is in that step's folder.
class ServiceLink {
 public:
  /// Marks the service as used.
  explicit ServiceLink(Path folder);

  [[nodiscard]] const ExitRecord& record() const { return record_; }
  [[nodiscard]] std::uint64_t mark() const { return start_.mark; }
  [[nodiscard]] bool was_used_before() const { return was_used_before_; }
  /// Becomes readable once the service is gone.
  [[nodiscard]] int fd() const { return supervisor_.get(); }
  [[nodiscard]] bool is_gone() const;
  /// With the end of its log. Empty while it serves.
  [[nodiscard]] std::string failure() const;
  [[nodiscard]] std::string log_end() const;
  /// Of all its processes so far.
  [[nodiscard]] Seconds cpu_time() const;

 private:
  Path folder_;
  StartRecord start_;
  ExitRecord record_;
  Fd supervisor_;
  bool was_used_before_;
};

}  // namespace sweepd
