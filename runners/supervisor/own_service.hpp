#pragma once

#include <functional>

#include "base/fd.hpp"
#include "runners/step.hpp"
#include "runners/supervisor/phase_outcome.hpp"
#include "runners/supervisor/process_tree.hpp"

namespace sweepd {

/// What a service needs of its supervisor.
class PhaseRunner {
 public:
  virtual ~PhaseRunner() = default;

  virtual void start(const Phase& phase, const Fd& channel, const Fd& output) = 0;
  /// False if `limit` passes first.
  virtual bool wait_until(const std::function<bool()>& done, Seconds limit) = 0;
  [[nodiscard]] virtual bool must_stop(const Phase& phase) const = 0;
};

/// The server that a step starts and keeps. The attempts that it serves know it by a ServiceLink.
class OwnService {
 public:
  OwnService(PhaseRunner& runner, const StepSpec& spec, ProcessTree& tree, ExitRecord& record)
      : runner_(runner), spec_(spec), tree_(tree), record_(record) {}

  PhaseOutcome start(const Phase& phase, const Fd& output);
  PhaseOutcome await_readiness(const Phase& phase);
  /// A script that puts its server into the background, and succeeds, has not died.
  [[nodiscard]] bool has_died() const { return tree_.empty() || tree_.service_status().value_or(0) != 0; }
  [[nodiscard]] std::string cause_of_death() const;

 private:
  /// One that hangs is ended, so that a later one can succeed.
  PhaseOutcome try_ready(const Phase& phase, Seconds limit);

  PhaseRunner& runner_;
  const StepSpec& spec_;
  ProcessTree& tree_;
  ExitRecord& record_;
  Fd channel_;
  std::int64_t memory_kills_ = 0;
};

}  // namespace sweepd
