#pragma once

#include "base/secrets.hpp"
#include "daemon/daemon.hpp"
#include "daemon/run_secrets.hpp"
#include "runners/exports.hpp"

namespace sweepd {

/// The run that the scheduler is working on. All of it can be read again after a restart.
class RunContext {
 public:
  RunContext(Daemon& owner, RunRow row);

  /// Whether it was cancelled, even if it has been queued again since.
  [[nodiscard]] bool is_cancelled() const;
  [[nodiscard]] Seconds time_left() const;
  [[nodiscard]] bool must_stop() const { return is_cancelled() || time_left() <= Seconds::zero(); }
  [[nodiscard]] std::string overdue_reason() const;
  [[nodiscard]] const Identity& user() const { return run.submitter.identity; }

  /// For the submitter's commands, before an environment is activated. `config` is empty for run-wide hooks.
  [[nodiscard]] Variables sweep_variables(const std::string& config) const;
  /// For the host's hooks. The submitter decides no name in it, and no value that a shell acts on.
  [[nodiscard]] Variables host_variables() const;

  /// A phase that may take what is left of the run's time.
  [[nodiscard]] Phase sweep_phase(const std::string& name, Role role, const std::string& script) const;
  [[nodiscard]] Phase host_phase(const std::string& name, Role role, const std::string& script) const;

  [[nodiscard]] std::string reveal(const std::string& text) const { return passwords_.unmask(text); }
  [[nodiscard]] std::string conceal(const std::string& text) const {
    return mask_url_passwords(redact(text, hidden));
  }

  /// Tells the log and the run's followers.
  void report(const std::string& text) const;
  void warn(const std::string& text) const;
  /// Ends all queued tasks, and gives the run the reason for its failure.
  void abandon(TaskState state, const std::string& reason) const;

  Daemon& daemon;
  Store& store;
  RunRow run;
  RunSpec spec;  ///< Only a bisection changes it, by adding configs.
  const RunSecrets secrets;
  Strings hidden;  ///< Kept out of logs and reasons.
  Exports host_exports;
  Exports sweep_exports;

 private:
  [[nodiscard]] Phase phase(const std::string& name, Role role) const;

  UrlPasswords passwords_;
};

void save_secrets(const StateLayout& layout, RunId run, const RunSecrets& secrets);

}  // namespace sweepd
