#pragma once

#include "runners/step.hpp"

namespace sweepd {

struct ProcessInfo {
  ProcessId id;
  pid_t parent = 0;
  bool is_dead = false;  ///< Only waits to be reaped.
  Seconds cpu_time{0};   ///< With that of the children it has reaped.
};

std::optional<ProcessInfo> inspect_process(pid_t pid);
bool is_running(const ProcessId& id);

/// The living descendants of `root`.
std::vector<ProcessId> descendants_of(pid_t root);
/// Its parent first.
std::vector<pid_t> ancestors_of(pid_t pid);

/// Of these, and `ended` more. Only a cgroup counts children whose parent ignores SIGCHLD; it may be empty.
Seconds total_cpu_time(const std::vector<ProcessId>& processes, Seconds ended, const Path& cgroup);

/// Sends nothing if the pid has passed to another process.
bool signal_exactly(const ProcessId& id, int signal);

/// A mark is a random number kept in RLIMIT_LOCKS, which Linux ignores. It passes through fork, exec,
/// setsid and `env -i`, so it finds a job's processes when there is neither a cgroup nor a supervisor.
std::uint64_t new_process_mark();
void mark_this_process(std::uint64_t mark);
bool has_mark(pid_t pid, std::uint64_t mark);
/// With any step's mark.
bool is_marked(pid_t pid);
/// Sends SIGKILL to each process with the mark, and returns them.
std::vector<ProcessId> kill_marked_processes(std::uint64_t mark);

/// "python (pid 12), sleep (pid 13)"
std::string describe_processes(const std::vector<ProcessId>& processes);

/// The pid that the kernel gave out last.
pid_t newest_pid();
std::string read_boot_id(const Path& procfs = "/proc");
/// How many processes the kernel has killed for memory since boot.
std::int64_t count_memory_kills();

}  // namespace sweepd
