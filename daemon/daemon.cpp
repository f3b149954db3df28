#include "daemon/daemon.hpp"

#include <malloc.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "daemon/run_secrets.hpp"
#include "runners/cgroup.hpp"

namespace sweepd {
namespace {

constexpr const char* kSystemHostFile = "/etc/sweepd/sweepd.yaml";

HostFile host_file_for(const DaemonOptions& options) {
  const Path file = options.config.empty() ? kSystemHostFile : options.config;
  const bool is_optional = options.config.empty() || options.is_private;
  HostFile host = is_optional && !is_present(file) ? HostFile() : read_host_file(file);
  host.access.search_path = value_or(own_variables(), "PATH", kDefaultPath);
  return host;
}

void link_shared_folder(const Path& link, const Path& shared) {
  make_directories(shared, 0711);
  std::error_code ignored;
  if (std::filesystem::equivalent(link, shared, ignored)) return;
  if (!list_folder(link).empty())
    fail(Fault::kInput, "paths.shared is {}, but {} holds users' files; move them there, and start again",
         shared.string(), link.string());
  std::filesystem::remove(link);
  std::filesystem::create_directory_symlink(shared, link);
}

StateLayout create_state_dir(const DaemonOptions& options, const HostFile& host) {
  make_directories(options.state_dir, options.is_private ? 0700 : 0711);
  if (!host.shared.empty()) link_shared_folder(options.state_dir / "users", host.shared);
  StateLayout layout{std::filesystem::canonical(options.state_dir)};
  // Other users must be able to pass through to their own folders.
  if (geteuid() == 0 && !options.is_private)
    chmod(layout.root.c_str(), status_of(layout.root).value().st_mode | S_IXGRP | S_IXOTH);
  make_directories(layout.users_folder, 0711);
  for (const Path& folder : {layout.runs(), layout.all_secrets()}) make_directories(folder, 0700);
  return layout;
}

Fd lock_state_dir(const StateLayout& layout) {
  // A child that the last daemon was just starting holds its descriptors for a moment longer.
  Fd lock;
  for (int tries = 0; tries < 100 && !(lock = try_lock_file(layout.daemon_lock(), LockMode::kExclusive));
       ++tries)
    usleep(10'000);
  if (!lock)
    fail(Fault::kUnreachable, "another sweepd is using {}; stop it, or choose another --state-dir",
         layout.root.string());
  return lock;
}

/// A database from a backup would hand out again the ids of runs whose files are still here.
void skip_used_run_ids(Store& store, const StateLayout& layout) {
  store.runs.skip_ids(last_number_in(layout.runs()));
  // An import by sweepd 0.1 has no other folder.
  for (const std::string& user : store.was_replaced() ? list_folder(layout.users_folder) : Strings())
    store.runs.skip_ids(last_number_in(layout.users_folder / user / "outputs"));
}

std::string read_hostname() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// Whether stderr is the journal, which adds the time itself and reads a priority off each line.
bool logs_to_journal() {
  static const bool is_journal = [] {
    struct stat status {};
    return fstat(STDERR_FILENO, &status) == 0 &&
           value_or(own_variables(), "JOURNAL_STREAM") == formatted("{}:{}", status.st_dev, status.st_ino);
  }();
  return is_journal;
}

void log_line(spdlog::level::level_enum level, const char* priority, const std::string& message) {
  spdlog::default_logger_raw()->log(
      level, spdlog::string_view_t((logs_to_journal() ? priority : "") + one_line(message, 2000)));
}

}  // namespace

Daemon::Daemon(DaemonOptions given)
    : options(std::move(given)),
      host(host_file_for(options)),
      layout(create_state_dir(options, host)),
      state_lock_(lock_state_dir(layout)),
      store(layout.database()),
      launcher(make_local_launcher(own_program("sweepd-supervisor"))),
      host_lock(layout.root),
      worker_program(own_program("sweepd-worker")),
      cgroup(writable_cgroup()),
      hostname(read_hostname()) {
  skip_used_run_ids(store, layout);
  original_affinity();  // Noted now, before any tuning takes CPUs offline.
}

void Daemon::load_host_file() {
  host = host_file_for(options);
  changed.notify();
}

void Daemon::admit(const Identity& user) const {
  const Path folder = layout.user(user.uid);
  make_directories(folder, 0700);
  // A file server may not let root change an owner, so the folder may have been made for them.
  if (geteuid() == 0 && status_of(folder).value().st_uid != user.uid &&
      lchown(folder.c_str(), user.uid, user.gid) != 0)
    fail_errno("hand over", folder);
}

bool Daemon::is_administrator(uid_t uid) const { return uid == 0 || uid == geteuid(); }

void Daemon::set_held(const std::string& reason) {
  if (reason == held) return;
  // A reason may hold a figure that keeps moving.
  if (reason.substr(0, reason.find(':')) != held.substr(0, held.find(':'))) {
    log_warning(reason.empty() ? "the queue moves again" : "the queue is held: " + reason);
  }
  held = reason;
  changed.notify();
}

void Daemon::note_busyness() {
  busyness_changed.notify();
  // glibc would keep what the JSON of the largest run once took.
  if (is_idle()) malloc_trim(0);
}

void start_logging() {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("sweepd", std::make_shared<spdlog::sinks::stderr_sink_st>()));
  spdlog::set_pattern(logs_to_journal() ? "%v" : "%Y-%m-%dT%H:%M:%S.%e %l %v");
}

void log_info(const std::string& message) { log_line(spdlog::level::info, "<6>", message); }
void log_warning(const std::string& message) { log_line(spdlog::level::warn, "<4>", message); }
void log_error(const std::string& message) { log_line(spdlog::level::err, "<3>", message); }

}  // namespace sweepd
