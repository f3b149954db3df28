#include "daemon/queue/run_queue.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/secrets/masker.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/many_tasks.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/outputs/publishing.hpp"
#include "daemon/run/machine.hpp"
#include "sweeps/read/fields.hpp"

namespace sweepd {
namespace {

Strings missing_secret_warnings(const RunSpec& spec, const RunSecrets& secrets) {
  Strings warnings;
  if (lacks_passwords(spec, secrets.passwords))
    warnings.emplace_back(
        "some of the sweep's passwords or tokens were not kept, and are neither in its files nor in your "
        "variables; if it needs them, submit it again with them");
  for (const std::string& name : spec.pass_env) {
    if (!secrets.passed.contains(name))
      warnings.push_back(formatted("pass_env names {}, which is not set", name));
  }
  return warnings;
}

Strings retry_notices(Store& store, RunId id, const RunSpec& spec, const RunSecrets& secrets) {
  Strings notices = missing_secret_warnings(spec, secrets);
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

}  // namespace

NewRun new_run_of(const NewRunRequest& request, const Call& call) {
  NewRun run{call.submitter(), request.label.value_or(""), unless_empty(request.key),
             request.request_id.value_or(random_token())};
  if (!request.group.empty()) run.group = lowercase(request.ci_info().repo + " " + request.group);
  if (!run.group && request.cancel_in_progress) fail(Fault::kInput, "--cancel-in-progress needs a --group");
  if (request.priority) {
    const auto priority = from_name<Priority>(*request.priority);
    if (!priority)
      fail(Fault::kInput, "--priority must be high, normal or low, but is '{}'",
           one_line(*request.priority, 40));
    run.priority = *priority;
  }
  if (has_shape_of_secret(run.label))
    fail(Fault::kInput, "--label looks like a token, and others can read it; choose another");
  const std::string problem = request.label ? name_problem(run.label) : "";
  if (!problem.empty())
    fail(Fault::kInput, "--label '{}' cannot name a folder, as {}; choose another", one_line(run.label, 60),
         problem);
  return run;
}

void require_no_passed_variables(std::string_view action, const RunRow& run, const RunSpec& spec) {
  if (!spec.pass_env.empty())
    fail(Fault::kDenied, "run {} takes variables from its caller (pass_env), so only {} may {} it", run.id,
         run.submitter.name, action);
}

Async<ReadSweep> RunQueue::reading_of(const SubmitSweep& request, Identity user) const {
  co_await host_.admit(user);
  const ReadSweep reading{
      {request.sweep, Path("/") / request.directory, request.set, request.var, request.only, request.matrix,
       request.job, request.cell, request.fail_on_regression, request.moved},
      host_.settings().file,
      host_.settings().text,
      request.environment,
      host_.layout.cache(user.uid)};
  co_return reading;
}

// Here and not in the worker, because the submitter can tamper with that.
void RunQueue::vet(Submission& submission, const Call& call, bool is_check) const {
  const auto request = call.request.as<FromSubmitter>();
  RunSpec& spec = submission.spec;
  const Location file{spec.recipe.sweep_dir / "sweep.yaml"};
  spec.origin.take_ci(request.ci_info(), request.environment);
  spec.origin.history = {};
  if (const auto& users = host_.settings().high_priority;
      users && call.request.as<NewRunRequest>().priority == "high" && !call.is_among(*users))
    fail(Fault::kDenied,
         "only root{} may use --priority high; ask to be added to limits.high_priority in the host file",
         users->empty() ? "" : " and " + join_some(*users, 5));
  if (const std::string objection = policy_objection(host_.settings().tuning, spec.machine);
      !objection.empty())
    reject(file, "{}", objection);
  if (!spec.team.empty() && !group_id(spec.team))
    reject(file, "this host has no group '{}'; correct 'team', or have the group added",
           one_line(spec.team, 60));
  for (const auto& extension : extensions_) extension->amend(submission, call);
  for (const auto& [name, value] : spec.origin.visible_devices) {
    const auto sets_it = [&, &name = name, &value = value](const auto& part) {
      return value_or(part.vars, name, value_or(spec.recipe.vars, name, value)) != value;
    };
    if (sets_it(spec.recipe) || std::ranges::any_of(spec.configs, sets_it) ||
        std::ranges::any_of(spec.jobs, sets_it))
      submission.warnings.push_back(formatted("'vars' sets {}, so the jobs do not keep to your value, '{}'",
                                              name, one_line(value, 80)));
  }
  const Seconds longest = host_.settings().longest_grace;
  for (JobSpec& job : spec.jobs) {
    if (job.grace > longest && job.grace != JobSpec().grace)
      submission.warnings.push_back(formatted("the grace of {} is cut from {} to {}, the host's limits.grace",
                                              job.name, format_duration(job.grace),
                                              format_duration(longest)));
    job.grace = std::min(job.grace, longest);
  }
  if (const Seconds limit = host_.settings().longest_run; spec.timeout > limit) {
    if (spec.timeout != RunSpec().timeout)
      submission.warnings.push_back(formatted("the timeout is cut from {} to {}, the host's limits.timeout",
                                              format_duration(spec.timeout), format_duration(limit)));
    spec.timeout = limit;
  }
  const std::string no_gpu =
      submission.executor ? "" : missing_gpu_problem(host_.settings().access, spec.machine);
  if (!no_gpu.empty() && !is_check) reject(file, "{}", no_gpu);
  if (!no_gpu.empty()) submission.warnings.push_back(no_gpu);
  RunSecrets secrets = select_secrets(request.environment, spec.pass_env);
  secrets.passwords = submission.passwords;
  append(submission.warnings, missing_secret_warnings(spec, secrets));
}

Async<> RunQueue::prepare(Submission& submission, const Call& call) const {
  for (const auto& extension : extensions_) co_await extension->prepare(submission, call);
}

std::optional<RunView> RunQueue::find_repeat(const NewRun& asked, const Call& call) const {
  const auto id = store_.runs.find_repeat(asked);
  if (!id) return std::nullopt;
  const auto run = store_.runs.find(*id);
  if (!run) fail(Fault::kFailure, "the same request is under way already; wait for it");
  events_.emit(RunRequested{*id, call});
  RunView view = viewer_.view(*id);
  Strings& notices = view.notices.emplace();
  if (run->request_id != asked.request_id)
    notices.push_back(formatted(
        "this --key already belongs to run {}, of the sweep {}; nothing new is queued", *id, run->sweep));
  return view;
}

Async<RunView> RunQueue::add(const NewRun& run, const Submission& submission, const Call& call) {
  // Its twin may have arrived while the sweep was being read.
  if (auto earlier = find_repeat(run, call)) co_return std::move(*earlier);
  const auto request = call.request.as<NewRunRequest>();
  const RunSpec& spec = submission.spec;
  const bool is_callers = run.submitter.identity.uid == call.submitter().identity.uid;
  RunSecrets secrets = select_secrets(is_callers ? request.environment : Variables(), spec.pass_env);
  secrets.passwords = submission.passwords;
  secrets.shell = submission.shell;
  if (!spec.origin.history.place.empty()) secrets.place_access = select_place_access(request.environment);
  const std::vector<PlannedTask> tasks = plan_next_batch(spec, {});
  // A large run takes several commits, and is hidden until the last.
  const RunId hidden = tasks.size() > kTasksAtOnce ? store_.runs.add_hidden(run, spec) : 0;
  RunId id = hidden;
  std::vector<RunId> replaced;
  try {
    if (hidden != 0) co_await add_many_tasks(store_.tasks, id, spec, tasks);
    store_.transact([&] {
      if (hidden != 0) {
        store_.runs.reveal(id);
      } else {
        id = store_.runs.add(run, spec);
        store_.tasks.add(id, spec, tasks);
      }
      for (const std::string& warning : submission.warnings) store_.runs.add_warning(id, warning);
      events_.emit(RunQueued{id, spec});
      events_.emit(RunRequested{id, call});
      if (run.group) replaced = make_way_in_group(run, id, request.cancel_in_progress);
      save_secrets(host_.layout, id, secrets);  // Before the commit, so that no run is queued without them.
    });
  } catch (const std::exception&) {
    if (hidden != 0) store_.runs.discard(hidden);
    throw;
  }
  log_info(formatted("run {}: queued by {}: {}", id, run.submitter.name, spec.recipe.sweep_dir.string()));
  changed_.notify();
  for (const RunId other : replaced) co_await end_if_cancelled_in_queue(other);
  co_return viewer_.view(id);
}

RunId RunQueue::add_follow_up(const RunContext& cause, const RunSpec& spec, const std::string& label,
                              Priority priority) {
  const NewRun run{
      .submitter = cause.run.submitter, .label = label, .request_id = random_token(), .priority = priority};
  const RunId id = store_.runs.add(run, spec);
  store_.tasks.add(id, spec, plan_next_batch(spec, {}));
  events_.emit(RunQueued{id, spec});
  save_secrets(host_.layout, id, cause.secrets);
  changed_.notify();
  return id;
}

// A group has at most one run that is running and one that waits.
std::vector<RunId> RunQueue::make_way_in_group(const NewRun& newcomer, RunId id, bool cancels_running) {
  std::vector<RunId> replaced;
  for (const RunRow& other :
       store_.runs.group(newcomer.submitter.identity.uid, newcomer.group.value_or(""))) {
    if (other.id == id || (other.started_at && !cancels_running)) continue;
    store_.runs.add_warning(other.id, formatted("cancelled by run {}, of the same group", id));
    store_.runs.request_cancel(replaced.emplace_back(other.id), false);
  }
  return replaced;
}

Async<> RunQueue::cancel(RunRow run, bool is_forced) {
  if (has_ended(run.state)) co_return;
  store_.runs.request_cancel(run.id, is_forced);
  changed_.notify();
  co_await end_if_cancelled_in_queue(run.id);
}

Async<> RunQueue::end_if_cancelled_in_queue(RunId id) {
  const auto is_due = [&] {
    const RunRow run = store_.runs.get(id);
    if (run.state != RunState::kQueued || !run.cancel_requested) return false;
    return !run.started_at ||
           (store_.runs.spec(id).hooks.teardown.empty() && host_.settings().hooks.teardown.empty());
  };
  if (is_due()) co_await end_most_queued(store_, id, TaskState::kCancelled, std::string("cancelled"));
  if (!is_due()) co_return;
  const RunRow run = store_.runs.get(id);
  std::string published = run.published;
  // Only one that has had the host before has files.
  if (run.started_at || run.epoch > 1) published = co_await publish_unfinished(run);
  if (!is_due()) co_return;
  store_.tasks.end_queued(id, std::nullopt, TaskState::kCancelled, "cancelled");
  end(id, published);
}

Async<std::string> RunQueue::publish_unfinished(RunRow run) {
  PublishRequest request = publish_request(host_, store_, run, store_.runs.spec(run.id));
  // A retry that has not begun has nothing to add to what its run published.
  if (!run.started_at && !run.published.empty()) request.style = Publish::kNone;
  Worker worker(run.submitter.identity, request);
  worker.end_within(run.is_cancel_forced ? kForcedPatience : host_.settings().longest_worker);
  try {
    const std::string folder = co_await worker.answer();
    if (!folder.empty()) co_return folder;
  } catch (const Error& error) {
    store_.runs.add_warning(run.id, describe_unpublished(host_.layout, run, error));
  }
  co_return run.published;
}

void RunQueue::end(RunId id, const std::string& published) {
  const RunState state = viewer_.state_at_end(id);
  store_.runs.finish(id, state, published);
  // Only now: a run whose end was not committed goes on, and needs them.
  remove_tree(host_.layout.secrets(id));
  log_info(formatted("run {}: {}", id, name_of(state)));
  changed_.notify();
  // The run has ended for good, so one feature's fault must not keep that from the others.
  events_.emit_to_all(RunEnded{id}, [id](const Error& error) {
    log_warning(formatted("run {}: after its end: {}", id, error.what()));
  });
}

Async<StringMap> RunQueue::read_passwords(Identity user, const RunSpec& spec, Variables environment) const {
  const FindPasswords finding{spec.recipe, spec.configs, host_.settings().text};
  StringMap passwords = co_await call_worker(user, finding);
  passwords.merge(passwords_for(spec, environment));
  co_return passwords;
}

bool RunQueue::has_work_to_retry(const RunRow& run) const {
  if (!has_ended(run.state))
    fail(Fault::kInput, "run {} is still {}; wait for it, or cancel it first", run.id, name_of(run.state));
  // A search or a race may have been stopped between two batches.
  return run.state != RunState::kSucceeded &&
         (store_.tasks.count_unsuccessful(run.id) > 0 || viewer_.findings(run) ||
          !store_.runs.spec(run.id).races().empty());
}

Async<RunView> RunQueue::retry(const RetryRun& request, const Call& call) {
  const RunRow run = find_run_to_look_after(store_, request.run, call);
  const std::string request_id = request.request_id.value_or(random_token());
  if (run.presence != Presence::kOwn)
    fail(Fault::kInput, "run {} was measured on another host; retry it there, or run its sweep here", run.id);
  if (run.request_id == request_id || !has_work_to_retry(run)) co_return viewer_.view(run.id);
  const RunSpec spec = store_.runs.spec(run.id);
  if (spec.purpose.traits().launches_are_files)
    fail(Fault::kInput, "run {} was imported, so it has nothing to run; import the mended files", run.id);
  const Submitter caller = call.submitter();
  const bool is_owner = caller.identity.uid == run.submitter.identity.uid;
  if (!is_owner) require_no_passed_variables("retry", run, spec);
  const Identity identity = is_owner ? caller.identity : run.submitter.identity;

  const Variables environment = is_owner ? request.environment : Variables();
  const StringMap passwords = co_await read_passwords(identity, spec, environment);
  if (store_.runs.get(run.id).epoch != run.epoch) co_return viewer_.view(run.id);
  RunSecrets secrets = select_secrets(environment, spec.pass_env);
  secrets.passwords = passwords;
  secrets.shell = shell_of(host_.layout, run, identity.uid);
  if (!spec.origin.history.place.empty()) secrets.place_access = select_place_access(environment);
  Strings notices = retry_notices(store_, run.id, spec, secrets);
  store_.transact([&] {
    if (store_.runs.get(run.id).files_removed) notices.push_back(make_up_for_gc(store_, run.id));
    store_.runs.requeue(run.id, identity, request_id);
    store_.tasks.requeue_unsuccessful(run.id);
    events_.emit(RunRetried{run.id});
    save_secrets(host_.layout, run.id, secrets);
  });
  changed_.notify();
  RunView view = viewer_.view(run.id);
  view.notices = notices;
  co_return view;
}

}  // namespace sweepd
