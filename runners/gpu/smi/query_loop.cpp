#include "runners/gpu/smi/query_loop.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <csignal>

#include "base/error.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "runners/local/processes.hpp"

namespace sweepd {
namespace {

Pipe terminal_or_pipe() {
  Fd master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  Fd slave(master && unlockpt(master.get()) == 0
               ? ioctl(master.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)
               : -1);
  return slave ? Pipe{std::move(master), std::move(slave)} : make_pipe();
}

/// Runs in a raw clone: system calls only.
[[noreturn]] void become_loop(const CStrings& argv, const CStrings& variables, int output,
                              std::uint64_t mark) {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  setsid();
  mark_this_process(mark);
  ioctl(output, TIOCSCTTY, 0);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  execve(argv.get()[0], argv.get(), variables.get());
  _exit(127);
}

}  // namespace

QueryLoop::QueryLoop(const Strings& argv, const Variables& variables, std::uint64_t mark) {
  const CStrings arguments(argv);
  const CStrings environment(variables);
  Pipe channel = terminal_or_pipe();
  pid_ = static_cast<pid_t>(syscall(SYS_clone, CLONE_PARENT | SIGCHLD, nullptr, nullptr, nullptr, nullptr));
  if (pid_ == 0) become_loop(arguments, environment, channel.write.get(), mark);
  if (pid_ < 0) fail_errno("start", argv.front());
  process_ = ProcessHandle(pid_);
  output_ = std::move(channel.read);
  set_nonblocking(output_.get());
}

QueryLoop::~QueryLoop() {
  // Stopped first: while it lives, its group's number cannot pass to a stranger.
  if (process_.signal(SIGSTOP)) kill(-pid_, SIGKILL);
  process_.signal(SIGKILL);
}

Strings QueryLoop::take_lines() {
  std::array<char, 16 * kKiB> buffer;
  const ssize_t count = output_ ? read(output_.get(), buffer.data(), buffer.size()) : 0;
  if (count == 0 || (count < 0 && errno != EAGAIN)) output_ = {};
  if (count <= 0) return {};
  partial_.append(buffer.data(), static_cast<std::size_t>(count));
  const std::size_t whole = partial_.size() > buffer.size() ? partial_.size() : partial_.rfind('\n') + 1;
  Strings lines = split(std::string_view(partial_).substr(0, whole), '\n');
  partial_.erase(0, whole);
  return lines;
}

}  // namespace sweepd
