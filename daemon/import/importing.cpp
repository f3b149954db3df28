#include "daemon/import/importing.hpp"

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/identity.hpp"
#include "base/secrets/masker.hpp"
#include "base/text.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/import/messages.hpp"
#include "daemon/outputs/collecting.hpp"

namespace sweepd {
namespace {

AttemptResult judge_imported_file(const std::string& origin, const CollectReply& reply) {
  AttemptResult result{.state = TaskState::kSucceeded,
                       .has_output = reply.is_output_masked,
                       .warnings = reply.warnings,
                       .ended_at = unix_time()};
  if (!reply.has_results) {
    result.state = TaskState::kSkipped;
    result.reason = origin + ": it holds no results in a format that sweepd reads";
  }
  // The worker knows the file by its last name only.
  if (!reply.problem.empty()) {
    result.state = TaskState::kBadOutput;
    result.reason = origin + ": " + (reply.cause.empty() ? reply.problem : reply.cause);
  }
  if (result.state != TaskState::kSucceeded) result.warnings.clear();
  return result;
}

Async<AttemptResult> import_file(const Host& host, Store& store, Import& import, RunId id, std::size_t index,
                                 PlannedTask planned, std::string origin) {
  const Identity& user = import.run.submitter.identity;
  const JobSpec& job = import.spec.job(planned.job);
  StepRow step{.run = id,
               .config = planned.config,
               .job = job.name,
               .title = origin,
               .host = host.name,
               .started_at = unix_time()};
  TaskId task = 0;
  store.transact([&] {
    store.tasks.add(id, import.spec, {planned});
    task = store.tasks.next(id).value().id;
    step.id = store.steps.add(step);
    store.tasks.begin_attempt(step.id, task, std::nullopt);
  });
  const CollectRequest request{.output = host.layout.output(user.uid, id, step.id),
                               .patterns = job.results,
                               .rules = job.rules,
                               .move_from = host.layout.scratch(user.uid, id) / std::to_string(index),
                               .secrets = import.secrets,
                               .answers = {.shelf = host.layout.shelf(user.uid, id)}};
  const Collected collected = co_await collect_results(store.measurements, step.id, Worker(user, request));
  import.has_settings |= collected.reply.has_settings;
  const AttemptResult result = judge_imported_file(origin, collected.reply);
  store.transact([&] {
    store.measurements.add(step.id, collected.measurements);
    store.measurements.add_left_out(step.id, collected.reply.left_out);
    store.answers.add(id, step.id, collected.reply.answers_hash, collected.reply.answers);
    if (collected.reply.has_settings)
      store.settings.note_launch(id, job, cell_name(job.cells.at(planned.cell)), step.id);
    store.tasks.finish_attempt(step.id, task, result, false);
    store.steps.close(step.id);
    if (!result.reason.empty()) store.runs.add_warning(id, result.reason);
    for (const std::string& warning : result.warnings)
      store.runs.add_warning(id, formatted("{}: {}", origin, warning));
  });
  co_return result;
}

Async<> download_import(const Host& host, Store& store, Import& import, RunId id) {
  const Identity& user = import.run.submitter.identity;
  const ArtifactRequest request{import.spec.origin.ci, import.credentials, import.network,
                                host.layout.artifacts(user.uid, id), import.bucket_url};
  const ArtifactReply reply = co_await call_worker(user, request);
  import.paths = reply.reports;
  import.spec.origin.ci = reply.ci;
  store.runs.replace_spec(id, import.spec);
  for (const std::string& warning : reply.warnings) store.runs.add_warning(id, warning);
}

Async<> fill_import(const Host& host, Store& store, Import& import, RunId id) {
  const Identity& user = import.run.submitter.identity;
  if (import.spec.origin.has_artifacts) co_await download_import(host, store, import, id);
  const GatherFiles gathering{import.paths, host.layout.scratch(user.uid, id),
                              import.spec.origin.has_artifacts};
  const GatheredFiles gathered = co_await call_worker(user, gathering);
  const std::vector<PlannedTask> tasks = plan_import(import.spec, gathered, import.names);
  const bool has_published = std::ranges::any_of(
      gathered.launches, [](const GatheredLaunch& one) { return one.published.has_value(); });
  if (has_published) store.runs.replace_spec(id, import.spec);
  const Masker masker(import.secrets, Masker::Use::kResults);
  Strings reasons;
  bool has_broken_file = false;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const std::string origin =
        one_line(masker.mask(replace_all(gathered.launches[index].origin,
                                         host.layout.artifacts(user.uid, id).string() + "/", "")),
                 1000);
    const AttemptResult result = co_await import_file(host, store, import, id, index, tasks[index], origin);
    if (result.state != TaskState::kSucceeded) reasons.push_back(result.reason);
    has_broken_file |= result.state == TaskState::kBadOutput;
  }
  if (reasons.size() == tasks.size() && !import.spec.origin.has_artifacts)
    fail(Fault::kInput, "nothing was imported: {}",
         reasons.empty() ? "there is no .json, .jsonl, .csv or .xml file there, and no log with results"
                         : join_some(reasons, 3));
  if (import.has_settings && !has_published)
    store.transact([&] { store.settings.note_files(id, import.spec.jobs.front()); });
  store.runs.finish(id, has_broken_file ? RunState::kFailed : RunState::kSucceeded, "");
}

Async<> discard_import(const Host& host, Store& store, RunId id, Identity user) {
  store.runs.discard(id);
  remove_tree(host.layout.run(id));
  co_await remove_as(user, host.layout.outputs(user.uid, id));
  co_await remove_as(user, host.layout.scratch(user.uid, id));
}

}  // namespace

Async<RunId> import_files(const Host& host, Store& store, Import import) {
  const Identity& user = import.run.submitter.identity;
  co_await host.admit(user);
  const RunId id = store.runs.add_hidden(import.run, import.spec);
  std::exception_ptr failure;
  try {
    make_directories(host.layout.run(id), 0700);  // It keeps the id taken after a restore from a backup.
    co_await fill_import(host, store, import, id);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  if (failure) {
    co_await discard_import(host, store, id, user);
    std::rethrow_exception(failure);
  }
  co_await remove_as(user, host.layout.scratch(user.uid, id));
  log_info(formatted("run {}: imported by {}", id, import.run.submitter.name));
  co_return id;
}

Async<> discard_unfinished_imports(const Host& host, Store& store) {
  try {
    const auto unfinished = store.runs.hidden();
    for (const auto& import : unfinished) co_await discard_import(host, store, import.first, import.second);
  } catch (const Error& error) {
    log_warning(formatted("cannot remove an unfinished import: {}", error.what()));
  }
}

}  // namespace sweepd
