#include "runners/supervisor/process_tree.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "runners/local/cgroup.hpp"
#include "runners/local/processes.hpp"

namespace sweepd {
namespace {

struct StartFailure {
  enum Stage { kDescriptors, kPlacement, kIdentity, kFolder, kProgram } stage;
  int error;
};

/// Runs in the child, which a raw clone may have made: system calls only. Returns only on failure.
StartFailure::Stage enter_program(const ProcessStart& request, const CStrings& argv,
                                  const CStrings& variables) {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  for (const auto& [target, source] : request.descriptors) {
    if (dup2(source, target) < 0) return StartFailure::kDescriptors;
  }
  if (!take_placement(request.placement)) return StartFailure::kPlacement;
  const int program = open(argv.get()[0], O_PATH | O_CLOEXEC);
  if (request.user != nullptr && !become(*request.user)) return StartFailure::kIdentity;
  if (chdir(request.workdir.c_str()) != 0) return StartFailure::kFolder;
  execve(argv.get()[0], argv.get(), variables.get());
  // sweepd's own worker may lie in a build folder that the submitter cannot enter.
  if (errno == EACCES && program >= 0) fexecve(program, argv.get(), variables.get());
  return StartFailure::kProgram;
}

std::string describe_failure(const StartFailure& failure, const ProcessStart& request) {
  const std::string action = failure.stage == StartFailure::kIdentity ? "become the submitter"
                             : failure.stage == StartFailure::kPlacement
                                 ? "apply the job's CPUs, NUMA node and address layout"
                             : failure.stage == StartFailure::kFolder ? "enter " + request.workdir.string()
                                                                      : "start " + request.argv.front();
  return formatted("cannot {}: {}", action, errno_text(failure.error));
}

bool is_own_child(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

/// Until we reap a child, neither its pid nor its group's can pass to a stranger.
void signal_child_and_group(pid_t pid, int signal) {
  const pid_t group = getpgid(pid);
  if (group <= 1 || group == getpgrp() || kill(-group, signal) != 0 || signal == SIGKILL) kill(pid, signal);
}

}  // namespace

ProcessTree::ProcessTree(Path cgroup, std::uint64_t mark) : cgroup_(std::move(cgroup)), mark_(mark) {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) fail_errno("become", "a subreaper");
}

ProcessTree::~ProcessTree() {
  if (!cgroup_.empty()) remove_cgroup(cgroup_);
}

// Born inside the cgroup: moving a process into one waits several milliseconds for the kernel.
pid_t ProcessTree::fork_into_cgroup() {
  if (cgroup_.empty()) return fork();
  // Some kernels kill a process that is born into a cgroup which was once killed.
  if (std::exchange(cgroup_was_killed_, false)) remove_cgroup(cgroup_);
  mkdir(cgroup_.c_str(), 0755);
  const Fd cgroup = try_open_file(cgroup_, O_RDONLY | O_DIRECTORY);
  kernel::CloneArguments arguments{.flags = kernel::kCloneIntoCgroup,
                                   .exit_signal = SIGCHLD,
                                   .cgroup = static_cast<std::uint64_t>(cgroup.get())};
  const auto pid = static_cast<pid_t>(syscall(kernel::kClone3, &arguments, sizeof arguments));
  return pid >= 0 ? pid : fork();
}

void ProcessTree::start(const ProcessStart& request) {
  const CStrings argv(request.argv);
  const CStrings variables(request.variables);
  Pipe report = make_pipe();
  leader_status_.reset();
  max_rss_ = 0;
  leader_ = fork_into_cgroup();
  if (leader_ < 0) fail_errno("start", "a process");
  if (leader_ == 0) {
    setsid();
    mark_this_process(mark_);
    const StartFailure failure{enter_program(request, argv, variables), errno};
    _exit(write(report.write.get(), &failure, sizeof failure) < 0 ? 126 : 127);
  }
  empty_ = false;
  report.write = {};
  StartFailure failure{};
  if (read(report.read.get(), &failure, sizeof failure) > 0)
    throw Error(Fault::kFailure, describe_failure(failure, request));
}

void ProcessTree::reap() {
  int status = 0;
  rusage usage{};
  // Bounded, because a fork loop can supply zombies for ever. Each of those raises SIGCHLD again.
  for (int count = 0; count < 100'000; ++count) {
    const pid_t pid = wait4(-1, &status, WNOHANG | __WALL, &usage);
    empty_ = pid < 0;
    if (pid <= 0) return;
    max_rss_ = std::max(max_rss_, static_cast<Bytes>(usage.ru_maxrss) * kKiB);
    if (pid == leader_ && !leader_status_) leader_status_ = status;
    if (pid == service_ && !service_status_) service_status_ = status;
  }
}

Seconds ProcessTree::cpu_time() const {
  rusage reaped{};
  getrusage(RUSAGE_CHILDREN, &reaped);
  const Seconds ended = std::chrono::seconds(reaped.ru_utime.tv_sec + reaped.ru_stime.tv_sec) +
                        std::chrono::microseconds(reaped.ru_utime.tv_usec + reaped.ru_stime.tv_usec);
  return total_cpu_time(empty_ ? std::vector<ProcessId>() : descendants_of(getpid()), ended, cgroup_);
}

std::vector<ProcessId> ProcessTree::detached() const {
  std::vector<ProcessId> found = descendants_of(getpid());
  std::erase_if(found, [&](const ProcessId& process) { return getsid(process.pid) == leader_; });
  return found;
}

std::vector<ProcessId> ProcessTree::ask_to_end() {
  std::vector<ProcessId> found = descendants_of(getpid());
  for (const ProcessId& process : found) {
    // A stopped process acts on SIGTERM only once it runs again.
    if (signal_exactly(process, SIGTERM)) signal_exactly(process, SIGCONT);
  }
  return found;
}

void ProcessTree::kill_leader() const {
  if (!leader_status_) signal_child_and_group(leader_, SIGKILL);
}

void ProcessTree::kill_all() {
  if (!cgroup_.empty()) kill_cgroup(cgroup_);
  cgroup_was_killed_ = true;
  kill_newest_children();
  for (const ProcessId& process : descendants_of(getpid())) {
    if (is_own_child(process.pid)) {
      signal_child_and_group(process.pid, SIGKILL);
    } else {
      signal_exactly(process, SIGKILL);
    }
  }
}

// A process that forks and exits in a loop is gone before /proc can be read. But each link of the chain
// becomes our child, has about the newest pid, and waitid() tells in a microsecond whether a pid is ours.
void ProcessTree::kill_newest_children() {
  constexpr pid_t kReach = 16;
  for (int pass = 0; pass < 100; ++pass) {
    const pid_t newest = newest_pid();
    for (pid_t pid = std::max(2, newest - kReach); pid <= newest + kReach; ++pid) {
      if (is_own_child(pid)) signal_child_and_group(pid, SIGKILL);
    }
  }
}

}  // namespace sweepd
