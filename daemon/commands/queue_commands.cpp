#include <unistd.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysing.hpp"
#include "daemon/bisecting.hpp"
#include "daemon/commands/commands.hpp"
#include "daemon/machine.hpp"
#include "daemon/run_context.hpp"
#include "daemon/run_driver.hpp"
#include "daemon/slurm/slurm_driver.hpp"
#include "daemon/views.hpp"
#include "daemon/workers.hpp"
#include "sweeps/fields.hpp"

namespace sweepd {
namespace {

constexpr Seconds kReadTimeout{300};
/// A bisection's history may need a first copy of a large remote repository.
constexpr Seconds kMirrorTimeout{3600};

Strings unset_variable_warnings(const RunSpec& spec, const RunSecrets& secrets) {
  Strings warnings;
  for (const std::string& name : spec.pass_env) {
    if (!secrets.passed.contains(name))
      warnings.push_back(formatted("pass_env names {}, which is not set", name));
  }
  return warnings;
}

Async<ReadSweepReply> read_sweep_as(const Call& call, Identity user, bool offline) {
  const Request& request = call.request;
  const ReadSweepRequest asked{
      {request.text("sweep"), Path("/") / request.text("directory"), request.texts("set"),
       request.texts("var"), request.texts("only"), request.text("matrix"), request.command() == "bisect"},
      call.daemon.host.file,
      call.daemon.host.text,
      request.text_map("environment"),
      call.daemon.layout.cache(user.uid),
      offline};
  call.daemon.admit(user);
  const WorkerCall reading{user, Operation::kReadSweep, asked,
                           asked.sweep.is_bisection ? kMirrorTimeout : kReadTimeout};
  const Json answer = co_await call_worker(call.daemon, reading);
  auto reply = answer.get<ReadSweepReply>();
  reply.spec.fail_on_regression = request.flag("fail_on_regression");
  reply.spec.ci = ci_of(request);
  if (request.flag("upload")) delivery_order(call.daemon.host.uploads, reply.spec.upload.to);
  // Here, because the submitter can tamper with the worker.
  std::string objection = policy_objection(call.daemon.host.tuning, reply.spec.machine);
  if (objection.empty() && reply.spec.slurm) objection = slurm_objection(call.daemon, user.uid);
  const std::string no_gpu = reply.spec.slurm ? "" : missing_gpu_problem(call.daemon, reply.spec.machine);
  if (!objection.empty() || (!no_gpu.empty() && !offline))
    reject({reply.spec.recipe.sweep_dir / "sweep.yaml"}, "{}", objection.empty() ? no_gpu : objection);
  if (!no_gpu.empty()) reply.warnings.push_back(no_gpu);
  append(reply.warnings,
         unset_variable_warnings(reply.spec, select_secrets(asked.environment, reply.spec.pass_env)));
  co_return reply;
}

std::string request_id_of(const Request& request) {
  return request.has("request_id") ? request.text("request_id") : random_token();
}

bool has_work_to_retry(Store& store, const RunRow& run) {
  if (!has_ended(run.state))
    fail(Fault::kInput, "run {} is still {}; wait for it, or cancel it first", run.id, name_of(run.state));
  return run.state != RunState::kSucceeded &&
         (store.tasks.count_unsuccessful(run.id) > 0 || store.runs.spec(run.id).bisect);
}

/// `notices` are for this caller, now; the run's warnings are for anyone, later.
Json view_with_notices(Daemon& daemon, RunId id, const Strings& notices) {
  Json view = run_view(daemon, id);
  view["notices"] = notices;
  return view;
}

void cancel_run(Daemon& daemon, const RunRow& run) {
  Store& store = daemon.store;
  store.transact([&] {
    store.runs.request_cancel(run.id);
    if (run.state != RunState::kQueued) return;
    // Nothing has been set up, so it need not wait its turn to be torn down.
    store.tasks.end_queued(run.id, std::nullopt, TaskState::kCancelled, "cancelled");
    end_run(daemon, run.id, run.published);
  });
  daemon.changed.notify();
}

/// A group has at most one run that is running and one that waits.
void make_way_in_group(const Call& call, const NewRun& newcomer, RunId id) {
  for (const RunRow& other :
       call.daemon.store.runs.group(newcomer.submitter.identity.uid, newcomer.group.value_or(""))) {
    if (other.id == id || (other.state == RunState::kRunning && !call.request.flag("cancel_in_progress")))
      continue;
    call.daemon.store.runs.add_warning(other.id, formatted("cancelled by run {}, of the same group", id));
    cancel_run(call.daemon, other);
  }
}

Json queue_run(const Call& call, const NewRun& run, const ReadSweepReply& sweep) {
  Daemon& daemon = call.daemon;
  Store& store = daemon.store;
  // Its twin may have arrived while the sweep was being read.
  if (const auto earlier = store.runs.find_repeat(run)) return repeated_view(call, run, *earlier);

  RunSecrets secrets = select_secrets(call.request.text_map("environment"), sweep.spec.pass_env);
  secrets.passwords = sweep.passwords;
  RunId id = 0;
  store.transact([&] {
    id = store.runs.add(run, sweep.spec);
    store.tasks.add(id, sweep.spec, plan_next_batch(sweep.spec, {}));
    for (const std::string& warning : sweep.warnings) store.runs.add_warning(id, warning);
    if (call.request.flag("upload")) ask_for_uploads(call, id);
    if (run.group) make_way_in_group(call, run, id);
    save_secrets(daemon.layout, id, secrets);  // Before the commit, so that no run is queued without them.
  });
  log_info(
      formatted("run {}: queued by {}: {}", id, run.submitter.name, sweep.spec.recipe.sweep_dir.string()));
  daemon.changed.notify();
  return run_view(daemon, id);
}

/// Those that the sweep's files hold now, for a run whose own are gone.
Async<StringMap> find_passwords_as(const Daemon& daemon, Identity user, const RunSpec& spec) {
  const Json sources{{"recipe", spec.recipe}, {"configs", spec.configs}, {"host_text", daemon.host.text}};
  const WorkerCall finding{user, Operation::kFindPasswords, sources, kReadTimeout};
  const Json passwords = co_await call_worker(daemon, finding);
  co_return passwords.get<StringMap>();
}

Strings retry_notices(Store& store, RunId id, const RunSpec& spec, const RunSecrets& secrets) {
  Strings notices = unset_variable_warnings(spec, secrets);
  const std::vector<TaskRow> tasks = store.tasks.list(id);
  if (std::any_of(tasks.begin(), tasks.end(),
                  [](const TaskRow& task) { return task.state == TaskState::kEnvFailed; })) {
    notices.emplace_back(
        "a retry uses the run's own copy of the sweep; if you have mended a config, use 'sweepctl run SWEEP "
        "--only CONFIG'");
  }
  return notices;
}

/// Returns the warning that it gives the run.
std::string make_up_for_gc(Store& store, RunId id) {
  store.tasks.forget_outputs(id);
  const auto again = static_cast<std::size_t>(store.tasks.requeue_unmeasured(id));
  std::string warning =
      again > 0
          ? formatted("gc had deleted the measurements of {}, which run again too", count_of(again, "task"))
          : "gc had removed the files of the earlier tasks, so only the retry's are published or uploaded";
  store.runs.add_warning(id, warning);
  return warning;
}

Json pause_view(Daemon& daemon) {
  return {{"paused", daemon.store.runs.pause().has_value()}, {"held", held_view(daemon)}};
}

}  // namespace

NewRun new_run_of(const Call& call) {
  NewRun run{call.submitter(), call.request.text("label"), std::nullopt, request_id_of(call.request)};
  if (!call.request.text("key").empty()) run.key = call.request.text("key");
  if (!call.request.text("group").empty())
    run.group = lowercase(ci_of(call.request).repo + " " + call.request.text("group"));
  if (!run.group && call.request.flag("cancel_in_progress"))
    fail(Fault::kInput, "--cancel-in-progress needs a --group");
  const std::string problem = call.request.has("label") ? name_problem(run.label) : "";
  if (!problem.empty())
    fail(Fault::kInput, "--label '{}' cannot name a folder, as {}; choose another", one_line(run.label, 60),
         problem);
  return run;
}

Json repeated_view(const Call& call, const NewRun& asked, RunId id) {
  Daemon& daemon = call.daemon;
  const RunRow run = daemon.store.runs.get(id);
  if (call.request.flag("upload")) ask_for_uploads(call, id);
  if (run.request_id == asked.request_id) return view_with_notices(daemon, id, {});
  return view_with_notices(
      daemon, id,
      {formatted("this --key already belongs to run {}, of the sweep {}; nothing new is queued", id,
                 run.sweep)});
}

Async<Json> handle_check(const Call& call) {
  const Submitter submitter = call.submitter();
  const ReadSweepReply sweep = co_await read_sweep_as(call, submitter.identity, true);
  co_return plan_view(sweep.spec, sweep.warnings);
}

Async<Json> handle_bisect_packages(const Call& call) {
  Daemon& daemon = call.daemon;
  const Request& request = call.request;
  const NewRun run = new_run_of(call);
  const RunRow source = call.run();
  // Not even root: the sweep is its owner's code.
  if (source.submitter.identity.uid != run.submitter.identity.uid)
    fail(Fault::kDenied, "only {} may bisect run {}", source.submitter.name, source.id);
  const auto threshold = parse_percentage(replace_all(request.text("threshold"), "%", "") + "%");
  if (request.has("threshold") && threshold.value_or(0) <= 0)
    fail(Fault::kInput, "--threshold must be a percentage above zero, such as 7");
  const AnalysisRequest comparing{.run = source.id, .baseline = request.text("base")};
  const Json comparison = co_await analyse(daemon, Operation::kCompare, comparing);
  ReadSweepReply sweep{package_bisection(daemon.store, source.id, request.text("base"),
                                         request.text("config"), comparison, request.texts("tests"),
                                         threshold ? std::optional(*threshold * 100) : std::nullopt)};
  sweep.spec.ci = ci_of(request);
  if (const Variables own = visible_devices_in(request.text_map("environment"));
      !own.empty() && !sweep.spec.slurm)
    sweep.spec.visible_devices = own;
  sweep.spec.seed = random_number() >> 12;
  const RunSpec original = daemon.store.runs.spec(source.id);
  sweep.passwords = co_await find_passwords_as(daemon, run.submitter.identity, original);
  co_return queue_run(call, run, sweep);
}

Async<Json> handle_submit(const Call& call) {
  Store& store = call.daemon.store;
  const NewRun run = new_run_of(call);
  if (const auto earlier = store.runs.find_repeat(run)) co_return repeated_view(call, run, *earlier);
  const ReadSweepReply sweep = co_await read_sweep_as(call, run.submitter.identity, false);
  co_return queue_run(call, run, sweep);
}

Async<Json> handle_retry(const Call& call) {
  Daemon& daemon = call.daemon;
  Store& store = daemon.store;
  const RunRow run = call.own_run();
  const std::string request_id = request_id_of(call.request);
  if (run.request_id == request_id || !has_work_to_retry(store, run)) co_return run_view(daemon, run.id);
  const RunSpec spec = store.runs.spec(run.id);
  if (spec.is_imported)
    fail(Fault::kInput, "run {} was imported, so it has nothing to run; import the mended files", run.id);
  const Submitter caller = call.submitter();
  const bool is_owner = caller.identity.uid == run.submitter.identity.uid;
  // The sweep chose the names, and its commands run as its owner: it would be handed root's values.
  if (!is_owner && !spec.pass_env.empty())
    fail(Fault::kDenied, "run {} takes variables from its caller (pass_env), so only {} may retry it", run.id,
         run.submitter.name);
  const Identity identity = is_owner ? caller.identity : run.submitter.identity;
  const StringMap passwords = co_await find_passwords_as(daemon, identity, spec);
  if (store.runs.get(run.id).epoch != run.epoch) co_return run_view(daemon, run.id);

  RunSecrets secrets =
      select_secrets(is_owner ? call.request.text_map("environment") : Variables(), spec.pass_env);
  secrets.passwords = passwords;
  Strings notices = retry_notices(store, run.id, spec, secrets);
  store.transact([&] {
    if (store.runs.get(run.id).files_removed) notices.push_back(make_up_for_gc(store, run.id));
    store.runs.requeue(run.id, identity, request_id);
    store.tasks.requeue_unsuccessful(run.id);
    store.scores.clear(run.id);
    store.outbox.reopen(run.id);
    if (spec.bisect) store.bisections.save(run.id, {store.bisections.get(run.id).probes});
    save_secrets(daemon.layout, run.id, secrets);
  });
  daemon.changed.notify();
  co_return view_with_notices(daemon, run.id, notices);
}

Async<Json> handle_cancel(const Call& call) {
  const RunRow run = call.own_run();
  if (!has_ended(run.state)) cancel_run(call.daemon, run);
  co_return run_view(call.daemon, run.id);
}

Async<Json> handle_pause(const Call& call) {
  RunStore& runs = call.daemon.store.runs;
  if (!runs.pause() || call.is_administrator()) {
    runs.set_pause(Pause{call.caller.identity.uid,
                         formatted("by {}; 'sweepctl resume' goes on", user_name(call.caller.identity.uid))});
  }
  call.daemon.changed.notify();
  co_return pause_view(call.daemon);
}

Async<Json> handle_resume(const Call& call) {
  RunStore& runs = call.daemon.store.runs;
  const auto pause = runs.pause();
  if (pause && pause->by != call.caller.identity.uid && !call.is_administrator()) {
    fail(Fault::kDenied, "{} paused the queue; only they or root may resume it", user_name(pause->by));
  }
  runs.set_pause(std::nullopt);
  for (const Path& step : std::exchange(call.daemon.haunted_steps, {}))
    call.daemon.launcher->end_remains(step);
  if (call.daemon.held.starts_with("paused")) call.daemon.set_held("");
  call.daemon.changed.notify();
  co_return pause_view(call.daemon);
}

}  // namespace sweepd
