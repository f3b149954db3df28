#include "base/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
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

class SpawnSettings {
 public:
  explicit SpawnSettings(const Spawn& request) {
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    place_descriptors(request.descriptors);
    posix_spawn_file_actions_addchdir_np(&actions, request.directory.c_str());
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    for (const int signal : request.blocked_signals) sigaddset(&signals, signal);
    posix_spawnattr_setsigmask(&attributes, &signals);
    const int session = request.new_session ? POSIX_SPAWN_SETSID : 0;
    posix_spawnattr_setflags(&attributes,
                             static_cast<short>(POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | session));
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};

 private:
  void place_descriptors(const std::vector<int>& descriptors) {
    const int count = static_cast<int>(descriptors.size());
    int target = 0;
    for (const int source : descriptors) {
      if (source < 0) {
        posix_spawn_file_actions_addopen(&actions, target++, "/dev/null", O_RDWR, 0);
        continue;
      }
      // Copied out of the way first, or an earlier target could overwrite a later source.
      copies_.emplace_back(fcntl(source, F_DUPFD_CLOEXEC, count));
      if (!copies_.back()) fail_errno("copy", "a file descriptor");
      posix_spawn_file_actions_adddup2(&actions, copies_.back().get(), target++);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, count);
  }

  std::vector<Fd> copies_;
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
  const SpawnSettings settings(request);
  Child child;
  errno = posix_spawn(&child.pid, request.argv.at(0).c_str(), &settings.actions, &settings.attributes,
                      CStrings(request.argv).get(), CStrings(request.variables).get());
  if (errno != 0) fail_errno("start", formatted("{} in {}", request.argv[0], request.directory.string()));
  child.process = open_process(child.pid);
  if (!child.process) fail_errno("watch", request.argv[0] + " (sweepd needs Linux 5.3 or newer)");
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
  std::array<pollfd, 2> watched{{{child.process.get(), POLLIN, 0}, {messages.read.get(), POLLIN, 0}}};
  for (std::optional<Seconds> deadline = command.timeout; watched[0].revents == 0;) {
    poll(watched.data(), watched.size(), deadline ? poll_milliseconds(*deadline - clock.elapsed()) : -1);
    drain_messages(messages.read, command.echo, result.messages);
    if (watched[0].revents != 0 || !deadline || clock.elapsed() < *deadline) continue;
    // One that is stuck in a driver, or on a dead mount, is left behind.
    if (std::exchange(overdue, true)) break;
    signal_process(child.process, SIGKILL);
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
