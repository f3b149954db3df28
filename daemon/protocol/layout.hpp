#pragma once

#include <sys/types.h>

#include "base/types.hpp"

namespace sweepd {

/// The state directory. The daemon makes `users/UID` and never opens anything inside it.
struct StateLayout {
  using RunId = std::int64_t;
  using StepId = std::int64_t;

  Path root;
  /// With `paths.shared`, `users` is a link, and the nodes know only where it leads.
  Path users_folder = std::filesystem::weakly_canonical(root / "users");

  [[nodiscard]] Path database() const { return root / "sweepd.db"; }
  [[nodiscard]] Path daemon_lock() const { return root / "sweepd.lock"; }

  [[nodiscard]] Path dashboard_token() const { return root / "dashboard-token"; }
  /// Exists only while the host is tuned.
  [[nodiscard]] Path tuning_journal() const { return root / "tuning.json"; }
  [[nodiscard]] Path runs() const { return root / "runs"; }
  [[nodiscard]] Path run(RunId id) const { return runs() / std::to_string(id); }
  [[nodiscard]] Path shell(RunId id) const { return run(id) / "shell.json"; }
  [[nodiscard]] Path step(RunId id, StepId step) const { return run(id) / "steps" / std::to_string(step); }

  /// What a run needs to survive a restart but must not keep.
  [[nodiscard]] Path all_secrets() const { return root / "private"; }
  [[nodiscard]] Path secrets(RunId id) const { return all_secrets() / std::to_string(id); }

  [[nodiscard]] Path user(uid_t uid) const { return users_folder / std::to_string(uid); }
  [[nodiscard]] Path cache(uid_t uid) const { return user(uid) / "cache"; }
  [[nodiscard]] Path outputs(uid_t uid, RunId id) const { return user(uid) / "outputs" / std::to_string(id); }
  [[nodiscard]] Path output(uid_t uid, RunId id, StepId step) const {
    return outputs(uid, id) / std::to_string(step);
  }
  /// An attempt's $SWEEP_ANSWERS.
  [[nodiscard]] Path answers(uid_t uid, RunId id, StepId step) const {
    return scratch(uid, id) / (std::to_string(step) + ".answers");
  }
  /// One file for each array or text that the run's launches have given, until they are judged.
  [[nodiscard]] Path shelf(uid_t uid, RunId id) const { return outputs(uid, id) / "answers"; }
  /// The same for a line's accepted answers, under its last night. They outlast that run's files.
  [[nodiscard]] Path accepted(uid_t uid, RunId id) const {
    return user(uid) / "accepted" / std::to_string(id);
  }
  /// Of a run that was imported from GitHub.
  [[nodiscard]] Path artifacts(uid_t uid, RunId id) const { return outputs(uid, id) / "artifacts"; }
  /// Deleted when the run ends. Short, because programs put sockets in TMPDIR.
  [[nodiscard]] Path scratch(uid_t uid, RunId id) const { return user(uid) / "tmp" / std::to_string(id); }
  [[nodiscard]] Path temp(uid_t uid, RunId id, StepId step) const {
    return scratch(uid, id) / std::to_string(step);
  }
};

}  // namespace sweepd
