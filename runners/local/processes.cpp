#include "runners/local/processes.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/process_handle.hpp"
#include "base/text.hpp"
#include "runners/local/cgroup.hpp"

namespace sweepd {
namespace {

/// Highest first: the newest process is the one most likely to fork again.
std::vector<pid_t> all_pids() {
  std::vector<pid_t> pids;
  for (const std::string& name : list_folder("/proc")) {
    if (const auto pid = parse_integer(name)) pids.push_back(static_cast<pid_t>(*pid));
  }
  std::sort(pids.rbegin(), pids.rend());
  return pids;
}

constexpr std::uint64_t kLeastMark = std::uint64_t{1} << 61;

/// The soft limit, or 0 if it is not a number.
std::uint64_t lock_limit_of(pid_t pid) {
  rlimit limit{};
  if (prlimit(pid, RLIMIT_LOCKS, nullptr, &limit) == 0) return limit.rlim_cur;
  // Refused for another user's process, or inside a user namespace.
  if (errno != EPERM) return 0;
  constexpr std::string_view kLabel = "Max file locks";
  const std::string limits = read_file_if_present(formatted("/proc/{}/limits", pid)).value_or("");
  const std::size_t at = limits.find(kLabel);
  return at == std::string::npos ? 0 : std::strtoull(limits.c_str() + at + kLabel.size(), nullptr, 10);
}

}  // namespace

std::optional<ProcessInfo> inspect_process(pid_t pid) {
  const std::string stat = read_file_if_present(formatted("/proc/{}/stat", pid)).value_or("");
  // The name may hold spaces and brackets of its own.
  const std::size_t name_start = stat.find('(') + 1;
  const std::size_t name_end = stat.rfind(')');
  if (name_end == std::string::npos) return std::nullopt;
  const Strings fields = split_words(std::string_view(stat).substr(name_end + 1));
  enum Field { kState = 0, kParent = 1, kFirstCpuTime = 11, kThreads = 17, kStartTime = 19 };
  if (fields.size() <= kStartTime) return std::nullopt;
  double ticks = 0;
  for (std::size_t field = kFirstCpuTime; field < kFirstCpuTime + 4; ++field)
    ticks += parse_number(fields[field]).value_or(0);
  return ProcessInfo{
      .id = {pid, static_cast<std::uint64_t>(parse_integer(fields[kStartTime]).value_or(0)),
             one_line(stat.substr(name_start, name_end - name_start))},
      .parent = static_cast<pid_t>(parse_integer(fields[kParent]).value_or(0)),
      // A process whose first thread has exited shows as a zombie while its others run.
      .is_dead = is_one_of(fields[kState], {"Z", "X"}) && is_one_of(fields[kThreads], {"0", "1"}),
      .cpu_time = Seconds(ticks / static_cast<double>(sysconf(_SC_CLK_TCK))),
  };
}

bool is_running(const ProcessId& id) {
  const auto now = inspect_process(id.pid);
  return now && !now->is_dead && now->id.start_time == id.start_time;
}

std::vector<ProcessId> descendants_of(pid_t root) {
  std::multimap<pid_t, ProcessInfo> children;
  for (const pid_t pid : all_pids()) {
    if (auto info = inspect_process(pid)) children.emplace(info->parent, std::move(*info));
  }
  std::vector<ProcessId> found;
  for (std::vector<pid_t> parents{root}; !parents.empty();) {
    const auto [first, last] = children.equal_range(parents.back());
    parents.pop_back();
    for (auto child = first; child != last; ++child) {
      parents.push_back(child->second.id.pid);
      if (!child->second.is_dead) found.push_back(child->second.id);
    }
    children.erase(first, last);
  }
  return found;
}

std::vector<pid_t> ancestors_of(pid_t pid) {
  constexpr std::size_t kDeepest = 1000;
  std::vector<pid_t> ancestors;
  for (auto info = inspect_process(pid); info && info->parent > 0 && ancestors.size() < kDeepest;
       info = inspect_process(info->parent))
    ancestors.push_back(info->parent);
  return ancestors;
}

Seconds total_cpu_time(const std::vector<ProcessId>& processes, Seconds ended, const Path& cgroup) {
  Seconds total = ended;
  for (const ProcessId& process : processes)
    total += inspect_process(process.pid).value_or(ProcessInfo()).cpu_time;
  return cgroup.empty() ? total : std::max(total, cgroup_cpu_time(cgroup));
}

bool signal_exactly(const ProcessId& id, int signal) {
  const ProcessHandle process(id.pid);
  return process && is_running(id) && process.signal(signal);
}

std::uint64_t new_process_mark() { return random_number() >> 3 | kLeastMark; }

void mark_this_process(std::uint64_t mark) {
  rlimit limit{};
  getrlimit(RLIMIT_LOCKS, &limit);
  limit.rlim_cur = mark;
  setrlimit(RLIMIT_LOCKS, &limit);
}

bool has_mark(pid_t pid, std::uint64_t mark) { return lock_limit_of(pid) == mark; }

bool is_marked(pid_t pid) { return lock_limit_of(pid) / kLeastMark == 1; }

std::vector<ProcessId> kill_marked_processes(std::uint64_t mark) {
  std::vector<ProcessId> found;
  for (const pid_t pid : all_pids()) {
    if (!has_mark(pid, mark)) continue;
    const ProcessHandle process(pid);
    const pid_t group = getpgid(pid);
    const auto info = inspect_process(pid);
    if (!process || !info || !has_mark(pid, mark)) continue;
    // A job starts in a session of its own, so its groups hold no strangers. A signal to a group
    // also reaches a child that is being forked.
    if (group > 1) kill(-group, SIGKILL);
    process.signal(SIGKILL);
    if (!info->is_dead) found.push_back(info->id);
  }
  return found;
}

std::string describe_processes(const std::vector<ProcessId>& processes) {
  Strings names;
  for (const ProcessId& process : processes)
    names.push_back(formatted("{} (pid {})", process.name, process.pid));
  return join_some(names, 5);
}

pid_t newest_pid() {
  const Strings load = split_words(read_file_if_present("/proc/loadavg").value_or(""));
  return static_cast<pid_t>(load.empty() ? 0 : parse_integer(load.back()).value_or(0));
}

std::string read_boot_id(const Path& procfs) {
  const auto id = read_file_if_present(procfs / "sys/kernel/random/boot_id");
  return id || procfs == "/proc" ? std::string(trim(id.value_or(""))) : read_boot_id();
}

std::int64_t count_memory_kills() {
  const std::string counters = read_file_if_present("/proc/vmstat").value_or("");
  constexpr std::string_view kLabel = "\noom_kill ";
  const std::size_t at = counters.find(kLabel);
  return at == std::string::npos ? 0 : std::strtoll(counters.c_str() + at + kLabel.size(), nullptr, 10);
}

}  // namespace sweepd
