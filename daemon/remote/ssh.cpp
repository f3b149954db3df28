#include "daemon/remote/ssh.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/remote/messages.hpp"

namespace sweepd {
namespace {

constexpr std::array kInterrupts{SIGINT, SIGTERM};

volatile std::sig_atomic_t ssh_to_end = 0;

Strings ssh_command(const std::string& host, const char* terminal, const std::string& far_command) {
  if (host.starts_with('-') || std::ranges::any_of(host, [](char c) { return is_space(c) || is_control(c); }))
    fail(Fault::kInput,
         "--on takes a host as ssh does, such as me@gpu-box; put a port, a key or a jump host in "
         "~/.ssh/config");
  const std::optional<Path> ssh = find_program("ssh", value_or(own_variables(), "PATH", kDefaultPath));
  if (!ssh) fail(Fault::kUnreachable, "--on needs ssh, which is not on PATH; install OpenSSH's client");
  // The user's config for that host may be meant for a login, with tunnels and a command of its own.
  return {*ssh,
          terminal,
          "-C",
          "-o",
          "ClearAllForwardings=yes",
          "-o",
          "RemoteCommand=none",
          "-o",
          "ServerAliveInterval=15",
          "--",
          host,
          far_command};
}

}  // namespace

SshSession::SshSession(const std::string& host) : channel(-1, -1) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_errno("make", "a socket for ssh");
  socket_ = Fd(ends[0]);
  const Fd far_end(ends[1]);
  // Ctrl-C and `timeout` signal ssh and its jumps too, and they must live to carry the cancel.
  Strings argv{"/bin/sh", "-c", R"(trap '' INT TERM; exec "$@")", "sh"};
  append(argv, ssh_command(host, "-T", "sh"));
  ssh_ = spawn({argv, own_variables(), ".", {far_end.get(), far_end.get(), STDERR_FILENO}});
  channel = SshChannel(socket_.get(), socket_.get());
}

SshSession::~SshSession() {
  constexpr int kMillisecondsToEnd = 2000;
  shutdown(socket_.get(), SHUT_RDWR);
  pollfd ended{ssh_.process.fd(), POLLIN, 0};
  if (poll(&ended, 1, kMillisecondsToEnd) <= 0) ssh_.process.signal(SIGKILL);
  waitpid(ssh_.pid, nullptr, 0);
}

SshSession::Interruptible::Interruptible(const SshSession& session) {
  ssh_to_end = session.ssh_.pid;
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) {
    kill(ssh_to_end, SIGHUP);
    _exit(kExitCancelled);
  };
  for (std::size_t at = 0; at < kInterrupts.size(); ++at)
    sigaction(kInterrupts.at(at), &action, &before_.at(at));
}

SshSession::Interruptible::~Interruptible() {
  for (std::size_t at = 0; at < kInterrupts.size(); ++at)
    sigaction(kInterrupts.at(at), &before_.at(at), nullptr);
}

std::string in_single_quotes(std::string_view text) { return "'" + replace_all(text, "'", R"('\'')") + "'"; }

void become_ssh(const std::string& host, const std::string& program, const Strings& words,
                bool wants_terminal) {
  std::string packed;
  for (const std::string& word : words) packed += word + '\0';
  const std::string far_command =
      formatted("{} {} {}", in_single_quotes(program), kForLaptop, to_base64(packed));
  const CStrings argv(ssh_command(host, wants_terminal ? "-tt" : "-T", far_command));
  execv(argv.get()[0], argv.get());
  fail_errno("start", argv.get()[0]);
}

}  // namespace sweepd
