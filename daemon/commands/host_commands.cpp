#include "base/clock.hpp"
#include "base/units.hpp"
#include "daemon/commands/commands.hpp"
#include "daemon/environments.hpp"
#include "daemon/upload_rules.hpp"
#include "daemon/workers.hpp"

namespace sweepd {
namespace {

struct Cleanup {
  std::vector<RunRow> runs;
  std::vector<Identity> users;
  Bytes cache_limit = 0;
  bool drops_measurements = false;
  // The outcome.
  bool is_done = false;
  Bytes cache_freed = 0;
  Strings errors;
};

std::vector<Identity> users_in_reach(const Call& call) {
  std::vector<Identity> users = call.daemon.store.runs.submitters();
  std::erase_if(users, [&](const Identity& user) {
    return !call.is_administrator() && user.uid != call.caller.identity.uid;
  });
  return users;
}

std::vector<RunRow> runs_past_retention(const Call& call, bool even_without_files) {
  const HostFile& host = call.daemon.host;
  const auto age =
      call.request.has("older_than") ? parse_duration(call.request.text("older_than")) : host.retention_age;
  if (!age) fail(Fault::kInput, "--older-than needs a duration with a unit, such as 30d");
  std::int64_t spared = call.request.integer("keep_last", host.retention_runs);
  std::vector<RunRow> runs;
  for (RunRow& run : call.daemon.store.runs.list(INT64_MAX, INT32_MAX)) {
    if (!has_ended(run.state) ||
        (!call.is_administrator() && run.submitter.identity.uid != call.caller.identity.uid))
      continue;
    const bool is_old = spared-- <= 0 && run.ended_at <= unix_time() - age->count();
    const std::vector<UploadRow> uploads =
        is_old ? call.daemon.store.outbox.of_run(run.id) : std::vector<UploadRow>();
    if (std::any_of(uploads.begin(), uploads.end(), is_open_upload)) continue;
    if (is_old && (even_without_files || !run.files_removed)) runs.push_back(std::move(run));
  }
  return runs;
}

Async<> remove_run_files(Daemon& daemon, RunRow run, bool drops_measurements) {
  const Identity& owner = run.submitter.identity;
  const std::array removals{WorkerCall{owner, Operation::kRemove, daemon.layout.outputs(owner.uid, run.id)},
                            WorkerCall{owner, Operation::kRemove, daemon.layout.scratch(owner.uid, run.id)},
                            WorkerCall{own_identity(), Operation::kRemove, daemon.layout.run(run.id)}};
  for (const WorkerCall& removal : removals) co_await call_worker(daemon, removal);
  daemon.store.transact([&] {
    daemon.store.runs.mark_files_removed(run.id, run.epoch);
    if (!drops_measurements) return;
    daemon.store.measurements.clear_run(run.id);
    daemon.store.machine.clear_telemetry(run.id);
  });
}

Async<> clean_up(Daemon& daemon, std::shared_ptr<Cleanup> cleanup) {
  for (const RunRow& run : cleanup->runs) {
    try {
      if (daemon.store.runs.get(run.id).epoch == run.epoch)
        co_await remove_run_files(daemon, run, cleanup->drops_measurements);
    } catch (const std::exception& error) {
      cleanup->errors.push_back(formatted("run {}: {}", run.id, error.what()));
      log_error("gc: " + cleanup->errors.back());
    }
  }
  const TrimRequest request{.limit = cleanup->cache_limit};
  for (const Identity& user : cleanup->users) {
    const Trimmed trimmed = co_await trim_user_cache(daemon, user, request);
    cleanup->cache_freed += trimmed.freed;
  }
  cleanup->is_done = true;
  daemon.changed.notify();
}

Json cached_environment_view(const Json& item, uid_t uid) {
  Bytes shared = 0;
  for (const Json& bytes : item.at("uses")) shared += bytes.get<Bytes>();
  return {{"key", item.at("key")},
          {"user", user_name(uid)},
          {"built_for", item.at("description")},
          {"path", item.at("path")},
          {"python_version", item.at("facts").at("python_version")},
          {"packages", item.at("facts").at("packages")},
          {"size", item.at("bytes").get<Bytes>() + shared},
          {"own_size", item.at("bytes")},
          {"last_used", iso_time(item.at("last_used"))}};
}

}  // namespace

Async<Json> handle_gc(const Call& call) {
  Daemon& daemon = call.daemon;
  const auto cleanup = std::make_shared<Cleanup>();
  cleanup->drops_measurements = call.request.flag("measurements");
  cleanup->runs = runs_past_retention(call, cleanup->drops_measurements);
  cleanup->users = users_in_reach(call);
  cleanup->cache_limit = call.request.flag("cache") ? 0 : daemon.host.env_cache;
  const bool is_dry_run = call.request.flag("dry_run");
  if (!is_dry_run) {
    // Deleting would disturb a measurement, so the scheduler does it between two steps.
    daemon.chores.push_back({[&daemon, cleanup] { return clean_up(daemon, cleanup); }});
    daemon.changed.notify();
    const Interest nothing_else;
    while (!cleanup->is_done && !daemon.current_step) co_await daemon.changed.wait(nothing_else);
  }
  if (!cleanup->errors.empty()) fail(Fault::kFailure, "{}", cleanup->errors.front());
  Json reply{{"runs", Json::array()},
             {"cache_freed", cleanup->cache_freed},
             {"dry_run", is_dry_run},
             {"deferred", !is_dry_run && !cleanup->is_done}};
  for (const RunRow& run : cleanup->runs) reply["runs"].push_back(run.id);
  co_return reply;
}

Async<Json> handle_backup(const Call& call) {
  if (!call.is_administrator())
    fail(Fault::kDenied,
         "the database holds every user's runs, so only root or sweepd's own user may back it up");
  const Json files{{"from", call.daemon.layout.database()}, {"to", Path("/") / call.request.text("file")}};
  const WorkerCall copying{own_identity(), Operation::kBackup, files};
  co_await call_worker(call.daemon, copying);
  Json reply{{"file", files.at("to")}};
  co_return reply;
}

Async<Json> handle_env_list(const Call& call) {
  Json environments = Json::array();
  Bytes total = 0;
  for (const Identity& user : users_in_reach(call)) {
    const WorkerCall listing{user, Operation::kListCache, call.daemon.layout.cache(user.uid), Seconds(300)};
    const Json items = co_await call_worker(call.daemon, listing);
    for (const Json& item : items) {
      total += item.at("bytes").get<Bytes>();
      if (item.at("kind") == "environment") environments.push_back(cached_environment_view(item, user.uid));
    }
  }
  std::sort(environments.begin(), environments.end(),
            [](const Json& a, const Json& b) { return a.at("last_used") > b.at("last_used"); });
  Json reply{
      {"environments", std::move(environments)}, {"size", total}, {"limit", call.daemon.host.env_cache}};
  co_return reply;
}

Async<Json> handle_env_shell(const Call& call) {
  Daemon& daemon = call.daemon;
  const RunRow run = call.run();
  // Not even root: the environment is its owner's code.
  if (run.submitter.identity.uid != call.caller.identity.uid)
    fail(Fault::kDenied, "only {} may open the environments of run {}", run.submitter.name, run.id);
  const RunSpec spec = daemon.store.runs.spec(run.id);
  ShellRequest shell{environment_request(daemon, run, spec, call.request.text("config")), spec.pass_env};
  EnvRequest& request = shell.environment;
  if (!request.lock && needs_building(spec.recipe, request.config)) {
    fail(Fault::kFailure, "run {} has not resolved the config {}; see 'sweepctl status {}'", run.id,
         request.config.name, run.id);
  }
  const bool is_at_rest = !daemon.has_work || daemon.held.starts_with("paused");
  for (const RunRow& running :
       is_at_rest || !request.lock ? std::vector<RunRow>() : daemon.store.runs.queue(1)) {
    for (const EnvironmentRow& used : daemon.store.environments.list(running.id)) {
      if (used.key == request.lock->key)
        fail(Fault::kFailure,
             "run {} is measuring in this environment; try after it, or after 'sweepctl pause'", running.id);
    }
  }
  request.variables = spec.recipe.vars;
  overlay(request.variables, {{"SWEEP_DIR", spec.recipe.sweep_dir},
                              {"SWEEP_RUN_ID", std::to_string(run.id)},
                              {"SWEEP_CONFIG", request.config.name}});
  request.build = is_at_rest;
  request.is_visit = true;
  co_return Json(shell);
}

}  // namespace sweepd
