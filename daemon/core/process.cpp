#include "daemon/core/process.hpp"

#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <CLI/CLI.hpp>
#include <csignal>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/systemd.hpp"
#include "daemon/protocol/unix_socket.hpp"

namespace sweepd {
namespace {

constexpr Seconds kIdleExit{5};

void reload(Host& host) {
  try {
    host.reload();
    log_info("reloaded the host file");
  } catch (const std::exception& error) {
    log_error(formatted("keeping the old host file: {}", error.what()));
  }
}

// Stopping ends no job: the supervisors go on, and the next daemon adopts them.
Async<> obey_signals(Host& host, Loop& loop, Fd signals) {
  const Interest pending{.readable = signals.get()};
  for (;;) {
    co_await wait_for(pending);
    for (signalfd_siginfo signal{}; read(signals.get(), &signal, sizeof signal) > 0;) {
      if (signal.ssi_signo == SIGHUP) reload(host);
      if (signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT) loop.stop();
    }
    // A helper that someone has stopped would hold the host.
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
      if (WIFSTOPPED(status)) kill(child, SIGCONT);
    }
  }
}

Async<> exit_when_idle(IdleWatch& activity, Loop& loop) {
  co_await activity.wait_until_idle_for(kIdleExit);
  loop.stop();
}

}  // namespace

std::optional<DaemonOptions> parse_daemon_options(int count, char** words) {
  DaemonOptions options{.socket = kSystemSocket};
  CLI::App app{"Runs benchmark sweeps on this host, one task at a time. Control it with sweepctl.", "sweepd"};
  app.set_version_flag("--version", "sweepd " SWEEPD_VERSION);
  app.footer("Example:\n  sweepd --state-dir ./state --socket ./sweepd.sock");
  const auto add_path = [&](const char* flag, const char* kind, Path& path, const char* help) {
    const auto take = [flag, &path](const std::string& value) {
      if (value.empty()) fail(Fault::kInput, "{} needs a path", flag);
      path = resolve_path(std::filesystem::current_path(), value);
    };
    app.add_option_function<std::string>(flag, take, help)->type_name(kind)->take_last();
  };
  add_path("--config", "FILE", options.config,
           "The host file; SIGHUP reads it again. Default: /etc/sweepd/sweepd.yaml, if it exists");
  add_path("--state-dir", "DIR", options.state_dir,
           "For the database, logs, outputs and environments. Default: /var/lib/sweepd");
  add_path("--socket", "PATH", options.socket,
           "Where to listen, unless systemd passes a socket. Default: /run/sweepd/sweepd.sock");
  app.add_flag("--private", options.is_private,
               "Serve only this user, and exit when idle; sweepctl starts it so");
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ExtrasError&) {
    const std::string flag = app.remaining().at(0).substr(0, app.remaining().at(0).find('='));
    fail(Fault::kInput, "unknown option '{}'; {}", flag,
         suggest(flag, {"--config", "--state-dir", "--socket", "--help"}));
  } catch (const CLI::ParseError& error) {
    fail(Fault::kInput, "{}; see 'sweepd --help'", error.what());
  }
  return options;
}

Fd prepare_process() {
  umask(022);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &files);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

void serve_until_stopped(const Path& socket, Fd signals, Loop& loop, Server& server, Host& host,
                         IdleWatch& activity) {
  Fd listener = socket_from_systemd();
  const bool is_activated = static_cast<bool>(listener);
  const bool knows_users = can_tell_peers_apart();
  if (is_activated && !knows_users)
    fail(Fault::kFailure,
         "this sandbox cannot tell users apart on a socket; start sweepd without systemd's socket");
  if (!knows_users)
    log_warning("this sandbox cannot tell users apart on a socket, so only sweepd's own user is served");
  if (!is_activated) listener = listen_on_socket(socket, host.is_private() || !knows_users ? 0600 : 0660);
  const Finally remove_socket([&] {
    if (!is_activated) unlink(socket.c_str());
  });
  loop.start(obey_signals(host, loop, std::move(signals)));
  loop.start(server.serve(loop, std::move(listener)));
  if (host.is_private()) loop.start(exit_when_idle(activity, loop));
  log_info(formatted("sweepd {} is ready on {}, with its state in {}; jobs are contained by {}",
                     SWEEPD_VERSION, is_activated ? "systemd's socket" : socket.string(),
                     host.layout.root.string(), host.cgroup_parent().empty() ? "subreaper" : "cgroup"));
  notify_systemd("READY=1");
  loop.run();
  notify_systemd("STOPPING=1");
  if (is_present(host.layout.tuning_journal()))
    log_warning("the host stays tuned for the current run, which goes on when sweepd next starts");
  log_info("stopped");
}

}  // namespace sweepd
