#pragma once

#include <deque>

#include "daemon/layout.hpp"
#include "daemon/loop.hpp"
#include "db/store.hpp"
#include "runners/host_lock.hpp"
#include "runners/launcher.hpp"
#include "runners/machine/tuner.hpp"
#include "sweeps/host_file.hpp"

namespace sweepd {

struct DaemonOptions {
  Path config;  ///< Empty: the system's host file, if there is one.
  Path state_dir = "/var/lib/sweepd";
  Path socket;
  /// Started by sweepctl for one user: exits when idle, and follows its client's host file.
  bool is_private = false;
};

struct Chore {
  std::function<Async<>()> work;
  /// Then it need not wait for Slurm's nodes, which use the cache.
  bool leaves_cache_alone = false;
};

/// What the scheduler and the commands share. Everything that must last is in the store.
class Daemon {
 public:
  explicit Daemon(DaemonOptions given);

  /// Throws, and keeps the old settings, if the file is bad.
  void load_host_file();
  /// Gives a user their folder in the state directory.
  void admit(const Identity& user) const;
  [[nodiscard]] bool is_administrator(uid_t uid) const;
  /// Logs a reason when it changes. Empty: the queue moves.
  void set_held(const std::string& reason);
  [[nodiscard]] bool is_idle() const { return clients.empty() && !has_work && !next_delivery_at; }
  /// Call after changing `clients` or `has_work`.
  void note_busyness();

  DaemonOptions options;
  HostFile host;
  const StateLayout layout;

 private:
  Fd state_lock_;

 public:
  Store store;
  std::unique_ptr<Launcher> launcher;
  HostLock host_lock;
  const Path worker_program;
  const std::optional<Path> cgroup;
  const std::string hostname;

  /// The queue, a run, a hold or the host file has changed.
  Signal changed;
  Signal busyness_changed;
  std::map<uid_t, int> clients;
  bool has_work = true;

  std::string held;
  /// Steps with processes that survived SIGKILL. Their cgroups can go only once those have.
  std::vector<Path> haunted_steps;
  /// For the current run. Absent until the host is tuned, and while it is given back during a pause.
  std::optional<Tuning> tuning;
  /// The step that the scheduler is waiting for.
  std::optional<StepRow> current_step;
  /// What clients have lent for each run's uploads. In memory only.
  std::map<RunId, Variables> lent_credentials;
  /// When the outbox next has something to try; absent if never.
  std::optional<double> next_delivery_at;
  bool is_delivering = false;  ///< Or about to, as a chore.
  Signal outbox_changed;
  /// Work that must wait until nothing is measured.
  std::deque<Chore> chores;
  /// Goes up whenever cached environments may have changed behind a run's back.
  int cache_generation = 0;
};

// Out of line, so that only one file compiles spdlog.
void start_logging();
void log_info(const std::string& message);
void log_warning(const std::string& message);
void log_error(const std::string& message);

}  // namespace sweepd
