#pragma once

#include <optional>

#include "base/fd.hpp"
#include "base/identity.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/protocol/layout.hpp"
#include "db/store.hpp"
#include "sweeps/read/host_file.hpp"

namespace sweepd {

struct DaemonOptions {
  Path config;  ///< Empty: the system's host file, if there is one.
  Path state_dir = "/var/lib/sweepd";
  Path socket;
  /// Started by sweepctl for one user: exits when idle, and follows its client's host file.
  bool is_private = false;
};

/// The machine that this daemon owns: its host file and its state directory.
class Host {
  DaemonOptions options_;
  HostFile settings_;

 public:
  Host(DaemonOptions options, Signal& changed);

  [[nodiscard]] const HostFile& settings() const { return settings_; }
  [[nodiscard]] bool is_private() const { return options_.is_private; }
  /// Where jobs get cgroups of their own; empty if they do not.
  [[nodiscard]] Path cgroup_parent() const;
  /// Reads the host file again, or this one in its place. Throws, and keeps the old settings, if it is bad.
  void reload(const std::optional<Path>& file = std::nullopt);
  /// Gives a user their folder in the state directory.
  [[nodiscard]] Async<> admit(Identity user) const;
  /// Then users' folders are on a file server, which may hang. Only workers may touch them.
  [[nodiscard]] bool has_shared_folder() const { return layout.users_folder != layout.root / "users"; }
  /// A database from a backup would hand out again the ids of runs whose files are still here.
  void skip_used_run_ids(Store& store) const;

  const StateLayout layout;
  const std::string name;
  const Path shared_at_start;

 private:
  Signal& changed_;
  Fd state_lock_;
  std::optional<Path> cgroup_;
};

}  // namespace sweepd
