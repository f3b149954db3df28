#pragma once

#include "runners/step.hpp"

namespace sweepd {

struct ProcessStart {
  Strings argv;
  Variables variables;
  Path workdir;
  const Identity* user = nullptr;  ///< Null: stay the daemon's user.
  /// From the number in the child to ours. It inherits no others.
  std::map<int, int> descriptors;
  Placement placement;
};

/// All descendants of this process. It makes this process a subreaper, so none can leave by detaching.
class ProcessTree {
 public:
  /// `cgroup` is created if possible; empty for none.
  ProcessTree(Path cgroup, std::uint64_t mark);
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree();

  /// Starts the leader, in a session of its own. Throws if it cannot run.
  void start(const ProcessStart& request);
  void reap();

  /// As waitpid() gives it, once the leader has ended.
  [[nodiscard]] std::optional<int> leader_status() const { return leader_status_; }
  /// Goes on following the leader, as the service, while others come and go.
  void keep_as_service() { service_ = leader_; }
  [[nodiscard]] std::optional<int> service_status() const { return service_status_; }
  /// Of the largest process that has ended since the leader started.
  [[nodiscard]] Bytes max_rss() const { return max_rss_; }
  [[nodiscard]] bool empty() const { return empty_; }
  [[nodiscard]] std::uint64_t mark() const { return mark_; }
  /// Of all descendants so far, ended or not.
  [[nodiscard]] Seconds cpu_time() const;

  /// Descendants that have left the leader's session.
  [[nodiscard]] std::vector<ProcessId> detached() const;

  /// SIGTERM to every descendant. Returns them.
  std::vector<ProcessId> ask_to_end();
  /// SIGKILL to the leader and its group.
  void kill_leader() const;
  /// SIGKILL to every descendant that can be caught now. Repeat until empty().
  void kill_all();

 private:
  pid_t fork_into_cgroup();
  void kill_newest_children();

  Path cgroup_;
  bool cgroup_was_killed_ = false;
  std::uint64_t mark_;
  pid_t leader_ = 0;
  std::optional<int> leader_status_;
  pid_t service_ = 0;
  std::optional<int> service_status_;
  Bytes max_rss_ = 0;
  bool empty_ = true;
};

}  // namespace sweepd
