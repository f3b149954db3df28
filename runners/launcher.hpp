#pragma once

#include <csignal>
#include <memory>

#include "base/fd.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// Runs steps somewhere. A step's handle is its folder, which stays valid across a restart of the daemon.
/// No call blocks.
class Launcher : public Interface {
 public:
  /// The step keeps `host_claim` open for as long as it lives.
  virtual void launch(const StepSpec& spec, const Fd& host_claim) = 0;
  virtual StepTraces probe(const Path& step) = 0;

  /// Becomes readable when the supervisor has ended or, with `until_record`, has published its record.
  /// Empty if that cannot be arranged just now: probe again shortly.
  virtual Fd watch(const Path& step, bool until_record) = 0;

  /// Cancels a running step, or releases a lingering one.
  virtual void stop(const Path& step) = 0;

  /// The same with no grace, and without the submitter's clean-up.
  virtual void hurry(const Path& step) = 0;
  /// For a supervisor that has hung. Its step is then lost.
  virtual void kill(const Path& step) = 0;
  /// Kills what a dead supervisor left. Returns what was still there; call again until that is nothing.
  virtual std::vector<ProcessId> end_remains(const Path& step) = 0;
};

std::unique_ptr<Launcher> make_local_launcher(Path supervisor_program);

/// The local supervisor finds its locked `lock` file here, its spec on stdin, and its log on stderr.
constexpr int kSupervisorLockFd = 3;
constexpr int kSupervisorClaimFd = 4;
constexpr int kHurrySignal = SIGUSR1;

}  // namespace sweepd
