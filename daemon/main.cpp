#include <fcntl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <csignal>

#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/courier.hpp"
#include "daemon/importing.hpp"
#include "daemon/protocol.hpp"
#include "daemon/scheduler.hpp"
#include "daemon/server.hpp"
#include "daemon/unix_socket.hpp"

namespace sweepd {
namespace {

constexpr Seconds kIdleExit{5};
constexpr const char* kUsage =
    R"(Runs benchmark sweeps on this host, one task at a time. Control it with sweepctl.

Usage: sweepd [--config FILE] [--state-dir DIR] [--socket PATH]

  --config FILE     The host file; SIGHUP reads it again. Default: /etc/sweepd/sweepd.yaml, if it exists
  --state-dir DIR   For the database, logs, outputs and environments. Default: /var/lib/sweepd
  --socket PATH     Where to listen, unless systemd passes a socket. Default: /run/sweepd/sweepd.sock
  --private         Serve only this user, and exit when idle; sweepctl starts it so
  --version         Print the version

Example:
  sweepd --state-dir ./state --socket ./sweepd.sock
)";

DaemonOptions parse_options(const Strings& arguments) {
  DaemonOptions options{.socket = kSystemSocket};
  const std::map<std::string, Path*> paths{
      {"--config", &options.config}, {"--state-dir", &options.state_dir}, {"--socket", &options.socket}};
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    const std::string flag = argument->substr(0, argument->find('='));
    if (flag == "--private") {
      options.is_private = true;
      continue;
    }
    if (!paths.contains(flag))
      fail(Fault::kInput, "unknown option '{}'; {}", flag,
           suggest(flag, {"--config", "--state-dir", "--socket", "--help"}));
    const std::string value = flag != *argument               ? argument->substr(flag.size() + 1)
                              : ++argument != arguments.end() ? *argument
                                                              : "";
    if (value.empty()) fail(Fault::kInput, "{} needs a path", flag);
    *paths.at(flag) = resolve_path(std::filesystem::current_path(), value);
  }
  return options;
}

Fd block_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

void allow_many_clients() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &files);
}

void reload(Daemon& daemon) {
  try {
    daemon.load_host_file();
    log_info("reloaded the host file");
  } catch (const std::exception& error) {
    log_error(formatted("keeping the old host file: {}", error.what()));
  }
}

// Stopping ends no job: the supervisors go on, and the next daemon adopts them.
Async<> obey_signals(Daemon& daemon, Loop& loop, Fd signals) {
  const Interest pending{.readable = signals.get()};
  for (;;) {
    co_await wait_for(pending);
    for (signalfd_siginfo signal{}; read(signals.get(), &signal, sizeof signal) > 0;) {
      if (signal.ssi_signo == SIGHUP) reload(daemon);
      if (signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT) loop.stop();
    }
    while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
  }
}

Async<> exit_when_idle(Daemon& daemon, Loop& loop) {
  for (bool was_disturbed = true; was_disturbed || !daemon.is_idle();) {
    const Interest quiet{.timeout = daemon.is_idle() ? std::optional(kIdleExit) : std::nullopt};
    was_disturbed = co_await daemon.busyness_changed.wait(quiet);
  }
  loop.stop();
}

void run_daemon(const DaemonOptions& options) {
  Fd signals = block_signals();
  umask(022);
  allow_many_clients();
  Daemon daemon(options);
  const bool is_activated = sd_listen_fds(1) > 0;
  Fd listener = is_activated ? Fd(SD_LISTEN_FDS_START)
                             : listen_on_socket(options.socket, options.is_private ? 0600 : 0660);
  const Finally remove_socket([&] {
    if (!is_activated) unlink(options.socket.c_str());
  });

  Loop loop;
  loop.start(obey_signals(daemon, loop, std::move(signals)));
  loop.start(discard_unfinished_imports(daemon));
  loop.start(run_courier(daemon));
  loop.start(run_scheduler(daemon));
  loop.start(serve(daemon, loop, std::move(listener)));
  if (options.is_private) loop.start(exit_when_idle(daemon, loop));
  const bool uses_cgroup = daemon.cgroup && daemon.host.containment == Containment::kAuto;
  log_info(formatted("sweepd {} is ready on {}, with its state in {}; jobs are contained by {}",
                     SWEEPD_VERSION, is_activated ? "systemd's socket" : options.socket.string(),
                     daemon.layout.root.string(), uses_cgroup ? "cgroup" : "subreaper"));
  sd_notify(0, "READY=1");
  loop.run();
  sd_notify(0, "STOPPING=1");
  if (is_present(daemon.layout.tuning_journal()))
    log_warning("the host stays tuned for the current run, which goes on when sweepd next starts");
  log_info("stopped");
}

}  // namespace
}  // namespace sweepd

int main(int argc, char** argv) try {
  using namespace sweepd;
  const Strings arguments(argv + 1, argv + argc);
  start_logging();
  if (is_listed(arguments, "--help") || is_listed(arguments, "-h"))
    return std::fputs(kUsage, stdout) < 0 ? 1 : 0;
  if (is_listed(arguments, "--version")) return std::puts("sweepd " SWEEPD_VERSION) < 0 ? 1 : 0;
  run_daemon(parse_options(arguments));
  return 0;
} catch (const std::exception& error) {
  sweepd::log_error(error.what());
  return sweepd::exit_status_for(sweepd::fault_of(error));
}
