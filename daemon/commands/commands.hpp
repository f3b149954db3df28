#pragma once

#include "base/json.hpp"
#include "daemon/daemon.hpp"
#include "daemon/protocol.hpp"

namespace sweepd {

struct Caller {
  Identity identity;
  int connection = -1;
};

struct Call {
  Daemon& daemon;
  Caller caller;
  Request request;

  /// The run that the request names, by id or as "last".
  [[nodiscard]] RunRow run(const char* field = "run") const;
  /// The same, if the caller may change it.
  [[nodiscard]] RunRow own_run() const;
  /// The sweep that a name and the request's `folder` mean. Throws if there are several.
  [[nodiscard]] std::optional<SweepIdentity> sweep(const std::string& name, uid_t owner,
                                                   bool only_theirs) const;
  /// Whose rights the caller's commands and files get. Throws if this daemon cannot give them theirs.
  [[nodiscard]] Submitter submitter() const;
  [[nodiscard]] bool is_administrator() const { return daemon.is_administrator(caller.identity.uid); }
};

Async<Json> dispatch(const Call& call);

/// The number, for a user without a name.
std::string user_name(uid_t uid);
uid_t user_id(const std::string& name);

// queue_commands.cpp
Async<Json> handle_check(const Call& call);
Async<Json> handle_submit(const Call& call);
Async<Json> handle_bisect_packages(const Call& call);
Async<Json> handle_retry(const Call& call);
Async<Json> handle_cancel(const Call& call);
Async<Json> handle_pause(const Call& call);
Async<Json> handle_resume(const Call& call);
NewRun new_run_of(const Call& call);
/// The reply to a request whose id or key already belongs to run `id`.
Json repeated_view(const Call& call, const NewRun& asked, RunId id);

// import_command.cpp
Async<Json> handle_import(const Call& call);

// read_commands.cpp
Async<Json> handle_status(const Call& call);
Async<Json> handle_list(const Call& call);
Async<Json> handle_watch(const Call& call);
Async<Json> handle_logs(const Call& call);
Async<Json> handle_results(const Call& call);
Async<Json> handle_monitor(const Call& call);

// analysis_commands.cpp
Async<Json> handle_compare(const Call& call);
Async<Json> handle_score(const Call& call);
Async<Json> handle_history(const Call& call);
Async<Json> handle_report(const Call& call);
Async<Json> handle_metrics(const Call& call);

// upload_commands.cpp
Async<Json> handle_upload(const Call& call);
Async<Json> handle_watch_uploads(const Call& call);
Async<Json> handle_v3(const Call& call);
/// Puts the run in the outbox for the request's `to`, or else the sweep's. It joins a transaction under way.
void ask_for_uploads(const Call& call, RunId run);
CiInfo ci_of(const Request& request);

// doctor_command.cpp
Async<Json> handle_doctor(const Call& call);

// host_commands.cpp
Async<Json> handle_gc(const Call& call);
Async<Json> handle_backup(const Call& call);
Async<Json> handle_env_list(const Call& call);
Async<Json> handle_env_shell(const Call& call);

}  // namespace sweepd
