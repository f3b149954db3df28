#pragma once

#include "base/fd.hpp"

namespace sweepd {

/// `paths.lock`: while one daemon works on a run, no other does.
///
/// A daemon holds flock() on the file, which is lost when it dies. Its supervisors live on, so each also
/// holds a claim: a read lock on a byte that stands for their daemon. A daemon must wait for the claims
/// of others, but not for its own.
class HostLock {
 public:
  /// `owner` tells daemons apart, and stays the same across a restart.
  explicit HostLock(const std::string& owner);

  /// Throws if the file cannot be opened.
  bool try_acquire(const Path& file);
  void release() { turn_ = {}; }

  /// A descriptor that keeps the claim for whoever has it open; empty if the lock is not held.
  [[nodiscard]] Fd claim() const;

 private:
  off_t byte_;
  Fd turn_;
};

}  // namespace sweepd
