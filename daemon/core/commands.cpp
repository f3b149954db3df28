#include "daemon/core/commands.hpp"

#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sweepd {

bool is_administrator(uid_t uid) { return uid == 0 || uid == geteuid(); }

bool Call::is_administrator() const { return sweepd::is_administrator(identity.uid); }

Submitter Call::submitter() const {
  const bool is_root_daemon = geteuid() == 0;
  if (!is_root_daemon && !is_administrator())
    fail(Fault::kDenied, "this sweepd does not run as root, so it can run commands only for its own user");
  Identity rights = is_root_daemon ? identity : own_identity();
  rights.umask = static_cast<mode_t>(request.as<FromSubmitter>().umask.value_or(rights.umask)) & 077;
  return {rights, user_name(rights.uid)};
}

bool is_among(uid_t uid, const Strings& users) {
  return is_administrator(uid) || is_listed(users, user_name(uid)) || is_listed(users, std::to_string(uid));
}

bool Call::is_among(const Strings& users) const { return sweepd::is_among(identity.uid, users); }

RunRow find_run(Store& store, const RunName& name) {
  const auto id = name.text == "last" ? store.runs.last_id() : parse_integer(name.text);
  if (!id && name.text == "last")
    fail(Fault::kInput, "there are no runs yet; start one with 'sweepctl run SWEEP'");
  if (!id) fail(Fault::kInput, "'{}' is not a run; give its number, or 'last'", one_line(name.text, 60));
  return store.runs.get(*id);
}

RunRow find_own_run(Store& store, const RunName& name, const Call& call) {
  RunRow run = find_run(store, name);
  if (!call.may_change(run))
    fail(Fault::kDenied, "run {} belongs to {}; only they or root may change it", run.id, run.submitter.name);
  return run;
}

bool may_look_after(Store& store, const RunRow& run, const Call& call) {
  return call.may_change(run) || call.is_in_group(store.runs.spec(run.id).team);
}

RunRow find_run_to_look_after(Store& store, const RunName& name, const Call& call) {
  RunRow run = find_run(store, name);
  return may_look_after(store, run, call) ? run : find_own_run(store, name, call);
}

RunRow find_run_to(std::string_view action, Store& store, const RunName& name, const Call& call) {
  RunRow run = find_run(store, name);
  if (run.submitter.identity.uid != call.submitter().identity.uid)
    fail(Fault::kDenied, "only {} may {} run {}", run.submitter.name, action, run.id);
  return run;
}

uid_t user_id(const std::string& name) {
  if (const passwd* user = getpwnam(name.c_str())) return user->pw_uid;
  if (const auto number = parse_integer(name)) return static_cast<uid_t>(*number);
  fail(Fault::kInput, "there is no user '{}'", one_line(name, 60));
}

std::optional<gid_t> group_id(const std::string& name) {
  if (const group* found = getgrnam(name.c_str())) return found->gr_gid;
  const auto number = parse_integer(name);
  return number >= 0 && number < UINT32_MAX ? std::optional(static_cast<gid_t>(number.value_or(0)))
                                            : std::nullopt;
}

bool Call::is_in_group(const std::string& name) const {
  const std::optional<gid_t> id = name.empty() ? std::nullopt : group_id(name);
  return id && (identity.gid == *id || std::ranges::count(identity.groups, *id) > 0);
}

std::string user_name(uid_t uid) {
  const passwd* user = getpwuid(uid);
  return user != nullptr ? user->pw_name : std::to_string(uid);
}

Async<Response> Commands::answer_in_turn(Turns& turns, const Call& call, Async<Response> work) {
  Signal turn;
  const Turns::Ticket ticket(turns, call.identity.uid, [&turn] { turn.notify(); });
  const Interest leaving{.hung_up = call.connection};
  while (!ticket.has_turn()) {
    co_await turn.wait(leaving);
    if (pollfd client{call.connection, 0, 0}; poll(&client, 1, 0) > 0)
      fail(Fault::kUnreachable, "the client has gone");
  }
  co_return co_await std::move(work);
}

Async<Response> Commands::dispatch(const Call& call) const {
  const auto handler = handlers_.find(call.request.command());
  if (handler == handlers_.end())
    fail(Fault::kInput, "sweepd {} has no command '{}'", SWEEPD_VERSION,
         one_line(call.request.command(), 60));
  return handler->second(call);
}

}  // namespace sweepd
