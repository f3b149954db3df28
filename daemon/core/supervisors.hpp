#pragma once

#include <memory>
#include <optional>

#include "daemon/core/host.hpp"
#include "daemon/protocol/hold.hpp"
#include "runners/launcher.hpp"
#include "runners/local/host_lock.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// The processes that this host runs for its runs, and the lock that lets it.
class Supervisors {
 public:
  Supervisors(const Host& host, std::unique_ptr<Launcher> launcher)
      : host_(host), launcher_(std::move(launcher)), lock_(host.layout.root) {}

  /// Nothing once the host lock is ours.
  std::optional<Hold> claim_host();
  void release_host() { lock_.release(); }
  void launch(const StepSpec& spec) { launcher_->launch(spec, lock_.claim()); }
  [[nodiscard]] Launcher& launcher() const { return *launcher_; }
  /// For a step with processes that survived SIGKILL. Its cgroup can go only once those have.
  void remember_survivors_of(const Path& step) { haunted_.push_back(step); }
  void clear_away_survivors();

 private:
  const Host& host_;
  std::unique_ptr<Launcher> launcher_;
  HostLock lock_;
  std::vector<Path> haunted_;
};

}  // namespace sweepd
