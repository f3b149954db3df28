#include "base/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel.hpp"
#include "base/units.hpp"

namespace sweepd {
namespace {

constexpr Bytes kKeptMessages = 256 * kKiB;
constexpr Seconds kTimeToDie{2};

Strings assignments(const Variables& variables) {
  Strings list;
  for (const auto& [name, value] : variables) list.push_back(formatted("{}={}", name, value));
  return list;
}

/// What a child does between vfork and exec. posix_spawn can change its folder and close the other
/// descriptors only from glibc 2.34 on.
class ChildSetUp {
 public:
  explicit ChildSetUp(const Spawn& request)
      : request_(request), argv_(request.argv), variables_(request.variables) {
    const Fd nothing = open_file("/dev/null", O_RDWR);
    for (const int source : request.descriptors) {
      // Copied out of the way first, or an earlier target could overwrite a later source.
      copies_.emplace_back(
          fcntl(source < 0 ? nothing.get() : source, F_DUPFD_CLOEXEC, request.descriptors.size()));
      if (!copies_.back()) fail_errno("copy", "a file descriptor");
    }
    sigemptyset(&blocked_);
    for (const int signal : request.blocked_signals) sigaddset(&blocked_, signal);
  }

  /// The child's id; or -1, with errno set.
  [[nodiscard]] pid_t start() const {
    sigset_t all;
    sigset_t own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);  // No handler may run in the child, which shares our memory.
    volatile int failure = 0;
    // NOLINTBEGIN(bugprone-unsafe-functions, clang-analyzer-security.insecureAPI.vfork,
    // clang-analyzer-unix.Vfork): it only makes system calls.
    const pid_t pid = vfork();
    if (pid == 0) {
      become_program();
      failure = errno;
      _exit(127);
    }
    // NOLINTEND(bugprone-unsafe-functions, clang-analyzer-security.insecureAPI.vfork,
    // clang-analyzer-unix.Vfork)
    const int error = pid < 0 ? errno : failure;
    if (pid > 0 && error != 0) waitpid(pid, nullptr, 0);
    pthread_sigmask(SIG_SETMASK, &own, nullptr);
    errno = error;
    return error == 0 ? pid : -1;
  }

 private:
  /// Returns only if that fails.
  void become_program() const {
    int target = 0;
    for (const Fd& copy : copies_) {
      if (dup2(copy.get(), target++) < 0) return;
    }
    kernel::close_from(target);
    if (chdir(request_.directory.c_str()) != 0 || (request_.new_session && setsid() < 0)) return;
    for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
    sigprocmask(SIG_SETMASK, &blocked_, nullptr);
    execve(argv_.get()[0], argv_.get(), variables_.get());
  }

  const Spawn& request_;
  CStrings argv_;
  CStrings variables_;
  std::vector<Fd> copies_;
  sigset_t blocked_{};
};

/// Takes what is in the pipe now.
void drain_messages(const Fd& pipe, bool echo, std::string& messages) {
  std::array<char, 64 * kKiB> buffer;
  const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
  if (count <= 0) return;
  const std::string_view piece(buffer.data(), static_cast<std::size_t>(count));
  if (echo) try_write_all(STDERR_FILENO, piece);
  messages += piece;
  if (messages.size() > 2 * kKeptMessages) messages.erase(0, messages.size() - kKeptMessages);
}

}  // namespace

CStrings::CStrings(Strings strings) : strings_(std::move(strings)) {
  for (std::string& text : strings_) pointers_.push_back(text.data());
  pointers_.push_back(nullptr);
}

CStrings::CStrings(const Variables& variables) : CStrings(assignments(variables)) {}

Child spawn(const Spawn& request) {
  Child child{ChildSetUp(request).start()};
  if (child.pid < 0) fail_errno("start", formatted("{} in {}", request.argv[0], request.directory.string()));
  child.process = ProcessHandle(child.pid);
  if (!child.process) fail_errno("watch", request.argv[0]);
  return child;
}

int shell_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

CommandResult run_command(const Command& command) {
  const Fd input = memory_file(command.input);
  const Fd out = memory_file();
  const Pipe messages = make_pipe();
  set_nonblocking(messages.read.get());
  const Child child = spawn({
      .argv = command.argv,
      .variables = command.variables,
      .directory = command.directory,
      .descriptors = {input.get(), (command.capture ? out : messages.write).get(), messages.write.get()},
  });

  CommandResult result;
  const Stopwatch clock;
  bool overdue = false;
  std::array<pollfd, 2> watched{{{child.process.fd(), POLLIN, 0}, {messages.read.get(), POLLIN, 0}}};
  for (std::optional<Seconds> deadline = command.timeout; watched[0].revents == 0;) {
    poll(watched.data(), watched.size(), deadline ? poll_milliseconds(*deadline - clock.elapsed()) : -1);
    drain_messages(messages.read, command.echo, result.messages);
    if (watched[0].revents != 0 || !deadline || clock.elapsed() < *deadline) continue;
    // One that is stuck in a driver, or on a dead mount, is left behind.
    if (std::exchange(overdue, true)) break;
    child.process.signal(SIGKILL);
    *deadline += kTimeToDie;
  }
  int status = SIGKILL;
  if (watched[0].revents != 0) waitpid(child.pid, &status, 0);
  result.status = shell_status(status);
  if (overdue && command.timeout)
    result.messages += "\nerror: no answer within " + format_duration(*command.timeout);
  lseek(out.get(), 0, SEEK_SET);
  result.out = read_up_to(out.get(), kGiB, command.argv[0]);
  return result;
}

Path own_program(const std::string& name) {
  const Path here = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const char* relative : {".", "../libexec/sweepd", "../../bin"}) {
    Path candidate = resolve_path(here / relative, name);
    if (is_present(candidate)) return candidate;
  }
  fail(Fault::kFailure, "{} is missing from {}; build or install sweepd again", name, here.string());
}

}  // namespace sweepd
