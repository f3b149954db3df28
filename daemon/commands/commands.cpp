#include "daemon/commands/commands.hpp"

#include <pwd.h>
#include <unistd.h>

#include "base/text.hpp"

namespace sweepd {

RunRow Call::run(const char* field) const {
  const std::string name = request.name_or_number(field);
  const auto id = name == "last" ? daemon.store.runs.last_id() : parse_integer(name);
  if (!id && name == "last")
    fail(Fault::kInput, "there are no runs yet; start one with 'sweepctl run SWEEP'");
  if (!id) fail(Fault::kInput, "'{}' is not a run; give its number, or 'last'", one_line(name, 60));
  return daemon.store.runs.get(*id);
}

RunRow Call::own_run() const {
  RunRow found = run();
  if (found.submitter.identity.uid != caller.identity.uid && !is_administrator()) {
    fail(Fault::kDenied, "run {} belongs to {}; only they or root may change it", found.id,
         found.submitter.name);
  }
  return found;
}

std::optional<SweepIdentity> Call::sweep(const std::string& name, uid_t owner, bool only_theirs) const {
  std::vector<SweepIdentity> known = daemon.store.runs.sweeps_named(name);
  if (only_theirs) std::erase_if(known, [&](const SweepIdentity& one) { return one.owner != owner; });
  std::vector<SweepIdentity> meant = sweeps_meant(
      known,
      {name, owner, request.text("folder"), {request.text("ci_repository"), request.text("ci_place")}});
  if (meant.empty() && request.flag("is_name")) meant = sweeps_meant(known, {name, owner});
  if (meant.size() < 2) return meant.empty() ? std::nullopt : std::optional(meant.front());
  Strings choices;
  for (const SweepIdentity& one : meant)
    choices.push_back(
        formatted("{}'s {}", user_name(one.owner), one.folder.empty() ? "imports" : one.folder));
  fail(Fault::kInput, "several sweeps are named '{}': {}; give the folder of one{}", one_line(name, 80),
       join_some(choices, 5), only_theirs ? "" : ", or its --user");
}

Submitter Call::submitter() const {
  const bool is_root_daemon = geteuid() == 0;
  if (!is_root_daemon && !is_administrator()) {
    fail(Fault::kDenied, "this sweepd does not run as root, so it can run commands only for its own user");
  }
  Identity identity = is_root_daemon ? caller.identity : own_identity();
  identity.umask = static_cast<mode_t>(request.integer("umask", identity.umask)) & 077;
  return {identity, user_name(identity.uid)};
}

uid_t user_id(const std::string& name) {
  if (const passwd* user = getpwnam(name.c_str())) return user->pw_uid;
  if (const auto number = parse_integer(name)) return static_cast<uid_t>(*number);
  fail(Fault::kInput, "there is no user '{}'", one_line(name, 60));
}

std::string user_name(uid_t uid) {
  const passwd* user = getpwuid(uid);
  return user != nullptr ? user->pw_name : std::to_string(uid);
}

Async<Json> dispatch(const Call& call) {
  static const std::map<std::string, Async<Json> (*)(const Call&)> handlers{
      {"check", handle_check},
      {"submit", handle_submit},
      {"retry", handle_retry},
      {"cancel", handle_cancel},
      {"pause", handle_pause},
      {"resume", handle_resume},
      {"status", handle_status},
      {"list", handle_list},
      {"watch", handle_watch},
      {"logs", handle_logs},
      {"results", handle_results},
      {"monitor", handle_monitor},
      {"doctor", handle_doctor},
      {"import", handle_import},
      {"compare", handle_compare},
      {"score", handle_score},
      {"history", handle_history},
      {"report", handle_report},
      {"metrics", handle_metrics},
      {"upload", handle_upload},
      {"watch-uploads", handle_watch_uploads},
      {"v3", handle_v3},
      {"bisect", handle_submit},
      {"bisect-packages", handle_bisect_packages},
      {"gc", handle_gc},
      {"backup", handle_backup},
      {"env-list", handle_env_list},
      {"env-shell", handle_env_shell}};
  const auto handler = handlers.find(call.request.command());
  if (handler == handlers.end())
    fail(Fault::kInput, "sweepd {} has no command '{}'", SWEEPD_VERSION,
         one_line(call.request.command(), 60));
  // A private daemon outlives its client by a few seconds, and nobody would think of sending it SIGHUP.
  if (call.daemon.options.is_private && call.request.has("host_file")) {
    call.daemon.options.config = call.request.text("host_file");
    call.daemon.load_host_file();
  }
  return handler->second(call);
}

}  // namespace sweepd
