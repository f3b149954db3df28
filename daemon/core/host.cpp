#include "daemon/core/host.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <boost/asio/ip/host_name.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/shell.hpp"
#include "daemon/core/messages.hpp"
#include "daemon/core/workers.hpp"
#include "runners/host/placement.hpp"
#include "runners/local/cgroup.hpp"

namespace sweepd {
namespace {

constexpr const char* kSystemHostFile = "/etc/sweepd/sweepd.yaml";

HostFile host_file_for(const DaemonOptions& options) {
  const Path file = options.config.empty() ? kSystemHostFile : options.config;
  const bool is_optional = options.config.empty() || options.is_private;
  HostFile host = is_optional && !is_present(file) ? HostFile() : read_host_file(file);
  host.access.search_path = value_or(own_variables(), "PATH", kDefaultPath);
  host.access.library_path = value_or(own_variables(), "LD_LIBRARY_PATH");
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

}  // namespace

Host::Host(DaemonOptions options, Signal& changed)
    : options_(std::move(options)),
      settings_(host_file_for(options_)),
      layout(create_state_dir(options_, settings_)),
      name(boost::asio::ip::host_name()),
      shared_at_start(settings_.shared),
      changed_(changed),
      state_lock_(lock_state_dir(layout)),
      cgroup_(writable_cgroup()) {
  original_affinity();  // Noted now, before any tuning takes CPUs offline.
}

Path Host::cgroup_parent() const {
  return settings_.containment == Containment::kAuto ? cgroup_.value_or("") : "";
}

void Host::reload(const std::optional<Path>& file) {
  options_.config = file.value_or(options_.config);
  settings_ = host_file_for(options_);
  changed_.notify();
}

Async<> Host::admit(Identity user) const {
  const AdmitUser request{layout.user(user.uid), user};
  if (has_shared_folder()) co_await call_worker(request);
  if (!has_shared_folder()) admit_user(request);
}

void Host::skip_used_run_ids(Store& store) const {
  store.runs.skip_ids(last_number_in(layout.runs()));
  // An import by sweepd 0.1 has no other folder.
  for (const std::string& user : store.was_replaced() ? list_folder(layout.users_folder) : Strings())
    store.runs.skip_ids(last_number_in(layout.users_folder / user / "outputs"));
}

}  // namespace sweepd
