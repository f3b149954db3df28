#pragma once

#include <optional>

#include "base/clock.hpp"
#include "base/identity.hpp"
#include "base/secrets/masker.hpp"
#include "base/secrets/vault.hpp"
#include "daemon/api/run_secrets.hpp"
#include "daemon/core/caches.hpp"
#include "daemon/core/chores.hpp"
#include "daemon/core/holds.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/supervisors.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/protocol/layout.hpp"
#include "db/database.hpp"
#include "db/run_store.hpp"
#include "db/step_store.hpp"
#include "db/store.hpp"
#include "runners/exports.hpp"
#include "runners/gpu/card_events.hpp"
#include "runners/host/tuner.hpp"
#include "runners/step.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

/// What a forced cancel allows a helper to wind up in.
constexpr Seconds kForcedPatience{5};

/// A run's teardown must undo its own setup, whatever becomes of the host file meanwhile.
struct HostHooks {
  Hooks scripts;
  Path folder;
  SWEEPD_FIELDS(scripts, folder);
};

/// What all runs share.
struct Facilities {
  const Host& host;
  Store& store;
  Signal& changed;  ///< The queue, a run, a hold or the host file.
  Holds& holds;
  Caches& caches;
  Chores& chores;
  Supervisors& supervisors;
};

/// A run that the scheduler is working on. All of it can be read again after a restart.
class RunContext : public Facilities {
 public:
  RunContext(const Facilities& facilities, RunRow row);

  /// Whether it was cancelled, even if it has been queued again since.
  [[nodiscard]] bool is_cancelled() const;
  [[nodiscard]] bool is_cancel_forced() const { return store.runs.get(run.id).is_cancel_forced; }
  /// Makes it a run that has started, with the host's hooks as they are now.
  void start();
  /// By a clock that cannot be set, since this daemon took the run up.
  [[nodiscard]] Seconds time_spent() const { return spent_before_ + clock_.elapsed(); }
  [[nodiscard]] Seconds time_left() const {
    return spec.timeout - (run.state == RunState::kQueued ? Seconds(0) : time_spent());
  }
  [[nodiscard]] Seconds clean_up_limit() const;
  [[nodiscard]] bool must_stop() const {
    return yields_for_disk || is_cancelled() || time_left() <= Seconds::zero();
  }
  /// Whether it is to give the host to a run of higher priority, as soon as that is fair.
  [[nodiscard]] bool must_give_way() const;
  [[nodiscard]] std::string overdue_reason() const { return sweepd::overdue_reason(spec); }
  [[nodiscard]] const Identity& user() const { return run.submitter.identity; }

  /// For the submitter's commands, before an environment is activated. `config` is empty for run-wide hooks.
  [[nodiscard]] Variables sweep_variables(const std::string& config, const Path& compiled = {},
                                          const Variables& of_job = {}) const;
  /// The folder of its compile caches.
  [[nodiscard]] Path caches_of(const PlannedTask& task) const;
  /// For the host's hooks. The submitter decides no name in it, and no value that a shell acts on.
  [[nodiscard]] Variables host_variables() const;

  /// A phase that may take what is left of the run's time.
  [[nodiscard]] Phase sweep_phase(const std::string& name, Role role, const std::string& script) const;
  [[nodiscard]] Phase host_phase(const std::string& name, Role role, const std::string& script) const;

  [[nodiscard]] std::string reveal(const std::string& text) const { return passwords_.unmask(text); }
  /// For what a command has said.
  [[nodiscard]] std::string conceal(const std::string& text) const { return for_messages_.mask(text); }
  [[nodiscard]] const Secrets& hidden() const { return hidden_; }
  void hide(const Secrets& more);

  /// For work in the submitter's folders, which may hang.
  template <typename Op>
  [[nodiscard]] Worker<Op> worker_for(const Op& operation) const {
    Worker worker(user(), operation);
    worker.end_within(is_cancel_forced() ? kForcedPatience : host.settings().longest_worker);
    worker.stop_when(
        [this, waited = Stopwatch()] { return waited.elapsed() > kForcedPatience && is_cancel_forced(); });
    return worker;
  }

  /// Tells the log and the run's followers.
  void report(const std::string& text, EventKind kind = EventKind::kNews) const;
  void warn(const std::string& text) const { report(text, EventKind::kWarning); }
  /// Not if the run has that warning already.
  void warn_once(const std::string& text) const;
  /// Ends all queued tasks, and gives the run the reason for its failure.
  void abandon(TaskState state, const std::string& reason) const;

  RunRow run;
  RunSpec spec;  ///< Its planner may add configs.
  const RunSecrets secrets;
  HostHooks host_hooks;
  Exports host_exports;
  Exports sweep_exports;
  /// Absent until the host is tuned, and while it is given back during a pause.
  std::optional<Tuning> tuning;
  /// The driver's messages since this daemon took the run up. Absent for a run without this host's GPUs.
  std::optional<CardEvents> card_events;
  Strings driver_folders;  ///< That its commands need in LD_LIBRARY_PATH.
  /// What has held the queue for it, unless it has moved since.
  std::optional<Hold> held_by;
  /// The steps that it is waiting for. At a shutdown, a slot's coroutine may outlast the run's.
  const std::shared_ptr<std::map<StepId, StepRow>> in_flight = std::make_shared<std::map<StepId, StepRow>>();
  /// For each step that this daemon launched: the time_spent() by which its supervisor must have ended.
  std::map<StepId, Seconds> deadlines;
  /// It gives way to other runs, because its own disk is full or does not answer.
  bool yields_for_disk = false;
  /// Whether must_give_way() holds and no comparison is open, so that a wait for a GPU should end.
  std::function<bool()> is_time_to_give_way = [] { return false; };

 private:
  [[nodiscard]] Phase phase(const std::string& name, Role role) const;

  Vault passwords_;
  Secrets hidden_;
  Masker for_messages_;
  Masker for_news_;  ///< It leaves plain settings, which configs and jobs may be named after.
  Seconds spent_before_;
  Stopwatch clock_;
};

void save_secrets(const StateLayout& layout, RunId run, const RunSecrets& secrets);
/// The shell's variables that a run had. Only its owner gets them.
Variables shell_of(const StateLayout& layout, const RunRow& run, uid_t caller);

}  // namespace sweepd
