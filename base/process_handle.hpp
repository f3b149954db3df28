#pragma once

#include <memory>

#include "base/fd.hpp"

namespace sweepd {

/// By a signal's check, which also works where /proc hides other users' processes.
bool is_unreaped(pid_t pid);

/// Waits for one process and signals it, and never another that gets its id later.
///
/// That is a pidfd. Releases of the gVisor sandbox before 2026 have none, and rented GPU containers still run
/// on them. There a thread does the waiting, and a signal goes by the id until the process is seen to end.
class ProcessHandle {
 public:
  ProcessHandle() = default;
  /// Empty if the process is gone.
  explicit ProcessHandle(pid_t pid);
  ProcessHandle(ProcessHandle&& other) noexcept { *this = std::move(other); }
  ProcessHandle& operator=(ProcessHandle&& other) noexcept;
  ~ProcessHandle() = default;

  explicit operator bool() const { return pid_ > 0; }
  /// To poll: it is readable once the process has ended. -1 if this is empty.
  [[nodiscard]] int fd() const;
  /// False if the process is gone.
  bool signal(int number) const;

 private:
  pid_t pid_ = 0;
  Fd pidfd_;
  mutable std::shared_ptr<Fd> ended_;  ///< In its place, from the first time that somebody waits.
};

}  // namespace sweepd
