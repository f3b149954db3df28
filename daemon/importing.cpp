#include "daemon/importing.hpp"

#include "base/clock.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/collecting.hpp"
#include "daemon/workers.hpp"

namespace sweepd {
namespace {

Async<> remove_files(Daemon& daemon, Identity user, Path folder) {
  const WorkerCall removal{user, Operation::kRemove, folder};
  try {
    co_await call_worker(daemon, removal);
  } catch (const Error& error) {
    log_warning(formatted("cannot remove {}: {}", folder.string(), error.what()));
  }
}

AttemptResult judge_imported_file(const std::string& origin, const CollectReply& reply) {
  AttemptResult result{.state = TaskState::kSucceeded,
                       .has_output = true,
                       .warnings = reply.warnings,
                       .ended_at = unix_time()};
  if (!reply.has_results)
    std::tie(result.state, result.reason) =
        std::pair(TaskState::kSkipped, origin + ": it holds no results in a format that sweepd reads");
  // The worker knows the file by its last name only.
  if (!reply.problem.empty())
    std::tie(result.state, result.reason) =
        std::pair(TaskState::kBadOutput,
                  origin + reply.problem.substr(std::min(reply.problem.find(": "), reply.problem.size())));
  if (result.state != TaskState::kSucceeded) result.warnings.clear();
  return result;
}

Async<AttemptResult> import_file(Daemon& daemon, Import& import, RunId id, std::size_t index,
                                 std::string origin) {
  Store& store = daemon.store;
  const Identity& user = import.run.submitter.identity;
  const JobSpec& job = import.spec.jobs.front();
  StepRow step{.run = id,
               .config = import.spec.baseline,
               .job = job.name,
               .title = origin,
               .host = daemon.hostname,
               .started_at = unix_time()};
  TaskId task = 0;
  store.transact([&] {
    store.tasks.add(id, import.spec, {{step.config, step.job, 0, static_cast<int>(index) + 1}});
    task = store.tasks.next(id).value().id;
    step.id = store.steps.add(step);
    store.tasks.begin_attempt(step.id, task, std::nullopt);
  });
  const CollectRequest request{.output = daemon.layout.output(user.uid, id, step.id),
                               .metrics = job.metrics,
                               .move_from = daemon.layout.scratch(user.uid, id) / std::to_string(index)};
  const Collected collected = co_await collect_results(daemon, user, step.id, request);
  import.has_settings |= collected.reply.has_settings;
  const AttemptResult result = judge_imported_file(origin, collected.reply);
  store.transact([&] {
    store.measurements.add(step.id, collected.measurements);
    if (collected.reply.has_settings) store.settings.note_launch(id, job.name, "", step.id);
    store.tasks.finish_attempt(step.id, task, result, false);
    store.steps.close(step.id);
    if (!result.reason.empty()) store.runs.add_warning(id, result.reason);
    for (const std::string& warning : result.warnings)
      store.runs.add_warning(id, formatted("{}: {}", origin, warning));
  });
  co_return result;
}

Async<> download_import(Daemon& daemon, Import& import, RunId id) {
  const Identity& user = import.run.submitter.identity;
  const ArtifactRequest request{import.spec.ci, import.credentials, import.network,
                                daemon.layout.artifacts(user.uid, id)};
  const WorkerCall fetching{user, Operation::kFetchArtifacts, request};
  const Json answer = co_await call_worker(daemon, fetching);
  const auto reply = answer.get<ArtifactReply>();
  import.paths = reply.reports;
  import.spec.ci = reply.ci;
  daemon.store.runs.replace_spec(id, import.spec);
  for (const std::string& warning : reply.warnings) daemon.store.runs.add_warning(id, warning);
}

Async<> fill_import(Daemon& daemon, Import& import, RunId id) {
  const Identity& user = import.run.submitter.identity;
  if (import.spec.has_artifacts) co_await download_import(daemon, import, id);
  const Json sources{{"paths", import.paths},
                     {"only_tables", import.spec.has_artifacts},
                     {"into", daemon.layout.scratch(user.uid, id)}};
  const WorkerCall gathering{user, Operation::kGather, sources};
  const Json origins = co_await call_worker(daemon, gathering);
  Strings reasons;
  bool has_broken_file = false;
  for (std::size_t index = 0; index < origins.size(); ++index) {
    const std::string origin = one_line(replace_all(origins[index].get<std::string>(),
                                                    daemon.layout.artifacts(user.uid, id).string() + "/", ""),
                                        1000);
    const AttemptResult result = co_await import_file(daemon, import, id, index, origin);
    if (result.state != TaskState::kSucceeded) reasons.push_back(result.reason);
    has_broken_file |= result.state == TaskState::kBadOutput;
  }
  if (reasons.size() == origins.size() && !import.spec.has_artifacts)
    fail(Fault::kInput, "nothing was imported: {}",
         reasons.empty() ? "there is no .json, .jsonl, .csv or .xml file there" : join_some(reasons, 3));
  if (import.has_settings)
    daemon.store.transact([&] { daemon.store.settings.note_files(id, import.spec.jobs.front().name); });
  daemon.store.runs.finish(id, has_broken_file ? RunState::kFailed : RunState::kSucceeded, "");
}

Async<> discard_import(Daemon& daemon, RunId id, Identity user) {
  daemon.store.runs.discard_import(id);
  remove_tree(daemon.layout.run(id));
  co_await remove_files(daemon, user, daemon.layout.outputs(user.uid, id));
  co_await remove_files(daemon, user, daemon.layout.scratch(user.uid, id));
}

}  // namespace

Async<RunId> import_files(Daemon& daemon, Import import) {
  const Identity& user = import.run.submitter.identity;
  daemon.admit(user);
  const RunId id = daemon.store.runs.add_import(import.run, import.spec);
  std::exception_ptr failure;
  try {
    make_directories(daemon.layout.run(id), 0700);  // It keeps the id taken after a restore from a backup.
    co_await fill_import(daemon, import, id);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  if (failure) {
    co_await discard_import(daemon, id, user);
    std::rethrow_exception(failure);
  }
  co_await remove_files(daemon, user, daemon.layout.scratch(user.uid, id));
  log_info(formatted("run {}: imported by {}", id, import.run.submitter.name));
  co_return id;
}

Async<> discard_unfinished_imports(Daemon& daemon) {
  try {
    const auto unfinished = daemon.store.runs.unfinished_imports();
    for (const auto& import : unfinished) co_await discard_import(daemon, import.first, import.second);
  } catch (const Error& error) {
    log_warning(formatted("cannot remove an unfinished import: {}", error.what()));
  }
}

}  // namespace sweepd
