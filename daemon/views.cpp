#include "daemon/views.hpp"

#include "base/clock.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json time_or_null(const std::optional<double>& time) { return time ? Json(iso_time(*time)) : Json(); }

Json planned_view(const PlannedTask& task, const StoredCell& cell) {
  return {{"config", task.config}, {"job", task.job},
          {"cell", cell.name},     {"matrix", parse_json(cell.matrix)},
          {"shard", cell.shard},   {"round", task.round},
          {"block", task.block}};
}

Json task_view(const StateLayout& layout, const RunRow& run, const TaskRow& task) {
  // A task that is to run again, or was then skipped, does not show its earlier attempt's ending.
  const AttemptResult result = task.result.state == task.state ? task.result : AttemptResult();
  const bool has_output = task.result.has_output && !run.files_removed;
  Json view = planned_view(task.plan, task.cell);
  view.update({{"state", task.state},
               {"attempts", task.attempts},
               {"exit_code", result.exit_code},
               {"signal", result.signal},
               {"reason", text_or_null(task.reason)},
               {"wall_time", result.wall_time},
               {"max_rss", result.wall_time ? Json(result.max_rss) : Json()},
               {"warnings", result.warnings},
               {"disturbed_attempts", task.disturbed},
               {"node", text_or_null(task.node)},
               {"gpu", text_or_null(task.gpus)},
               {"environment", task.environment == 0 ? Json() : Json(task.environment)},
               {"output", has_output ? Json(layout.output(run.submitter.identity.uid, run.id, task.attempt))
                                     : Json()}});
  return view;
}

Json upload_view(const UploadRow& upload) {
  const bool has_next_try = upload.state == UploadState::kQueued && upload.next_try_at > 0;
  return {{"run", upload.run},
          {"target", upload.target},
          {"state", upload.state},
          {"reason", text_or_null(upload.reason)},
          {"tries", upload.tries},
          {"next_try_at", has_next_try ? Json(iso_time(upload.next_try_at)) : Json()},
          {"may_have_duplicates", upload.may_have_repeated}};
}

Json allocations_view(Store& store, RunId run) {
  Json views = Json::array();
  for (const AllocationRow& row : store.allocations.open(run))
    views.push_back({{"job_id", row.job_id == 0 ? Json() : Json(row.job_id)},
                     {"state", row.state.empty() ? "SUBMITTING" : row.state},
                     {"reason", text_or_null(row.reason)},
                     {"node", text_or_null(row.node)},
                     {"tasks", row.steps.size()}});
  return views;
}

/// "on Slurm: 2 running, 6 pending (Resources)"
std::string describe_allocations(const Json& allocations) {
  std::map<std::string, int> counts;
  for (const Json& one : allocations)
    ++counts[lowercase(one.at("state").get<std::string>()) +
             (one.at("reason").is_null() ? "" : " (" + one.at("reason").get<std::string>() + ")")];
  Strings parts;
  for (const auto& [situation, count] : counts) parts.push_back(formatted("{} {}", count, situation));
  return "on Slurm: " + join(parts, ", ");
}

Json environment_view(const EnvironmentRow& row) {
  Json view = parse_json(row.facts);
  view.update({{"id", row.id}, {"config", row.config}, {"key", row.key}, {"setup_time", row.setup_time}});
  return view;
}

}  // namespace

Json run_summary(const RunRow& run) {
  const Json elapsed = run.started_at ? Json(run.ended_at.value_or(unix_time()) - *run.started_at) : Json();
  return {{"id", run.id},
          {"sweep", run.sweep},
          {"label", run.label},
          {"state", run.state},
          {"reason", text_or_null(run.reason)},
          {"user", run.submitter.name},
          {"submitted_at", iso_time(run.submitted_at)},
          {"started_at", time_or_null(run.started_at)},
          {"ended_at", time_or_null(run.ended_at)},
          {"elapsed", elapsed},
          {"tasks_total", run.tasks_total},
          {"tasks_done", run.tasks_done},
          {"published", text_or_null(run.published)}};
}

Json uploads_view(Daemon& daemon, RunId id) {
  Json uploads = Json::array();
  const RunState state = daemon.store.runs.get(id).state;
  for (const UploadRow& upload : daemon.store.outbox.of_run(id)) {
    uploads.push_back(upload_view(upload));
    const UploadTarget* target = find_target(daemon.host.uploads, upload.target);
    uploads.back()["is_blocked"] =
        target != nullptr && std::any_of(uploads.begin(), uploads.end() - 1, [&](const Json& earlier) {
          return is_listed(target->needs, earlier.at("target").get<std::string>()) &&
                 earlier.at("state") != "delivered";
        });
    uploads.back()["partial"] = has_ended(state) && state != RunState::kSucceeded;
  }
  return uploads;
}

Json outbox_view(Daemon& daemon) {
  Json uploads = Json::array();
  for (const UploadRow& upload : daemon.store.outbox.backlog()) uploads.push_back(upload_view(upload));
  return uploads;
}

Json held_view(Daemon& daemon) {
  const auto pause = daemon.held.empty() ? daemon.store.runs.pause() : std::nullopt;
  return pause ? Json("paused: " + pause->reason) : text_or_null(daemon.held);
}

Json run_overview(Daemon& daemon, RunId id) {
  constexpr int kMostWarnings = 1000;
  Store& store = daemon.store;
  const RunRow run = store.runs.get(id);
  const RunSpec spec = store.runs.spec(id);
  Json view = run_summary(run);
  view.update({{"directory", spec.recipe.sweep_dir},
               {"baseline", spec.baseline},
               {"warnings", store.runs.warnings(id, kMostWarnings)},
               {"held", has_ended(run.state) ? Json() : held_view(daemon)},
               {"host", store.machine.fingerprint(id)},
               {"fail_on_regression", spec.fail_on_regression},
               {"scores", Json::object()},
               {"uploads", uploads_view(daemon, id)},
               {"ci", spec.ci.provider.empty() ? Json() : Json(spec.ci)},
               {"configs", Json::array()},
               {"task_states", store.tallies.tasks_of(id)},
               {"environments", Json::array()}});
  for (const auto& [method, scores] : store.scores.of_run(id))
    view["scores"][std::string(name_of(method))] = parse_json(scores);
  for (const Config& config : spec.configs) view["configs"].push_back(config.name);
  if (spec.slurm) view["allocations"] = allocations_view(store, id);
  if (spec.bisect) {
    const BisectionRow bisection = store.bisections.get(id);
    view["bisection"] = {{"progress", text_or_null(bisection.progress)},
                         {"result", text_or_null(bisection.result)},
                         {"report", text_or_null(bisection.report)}};
  }

  for (const EnvironmentRow& row : store.environments.list(id))
    view["environments"].push_back(environment_view(row));
  return view;
}

Json run_view(Daemon& daemon, RunId id) {
  const RunRow run = daemon.store.runs.get(id);
  Json view = run_overview(daemon, id);
  Json& tasks = view["tasks"] = Json::array();
  for (const TaskRow& task : daemon.store.tasks.list(id))
    tasks.push_back(task_view(daemon.layout, run, task));
  return view;
}

Json plan_view(const RunSpec& spec, const Strings& warnings) {
  Json view{{"sweep", spec.sweep},
            {"directory", spec.recipe.sweep_dir},
            {"baseline", spec.baseline},
            {"repeat", spec.repeat},
            {"repeat_max", std::max(spec.repeat, spec.repeat_max)},
            {"order", spec.order},
            {"executor", spec.slurm ? "slurm" : "local"},
            {"timeout", spec.timeout},
            {"warnings", warnings},
            {"tasks", Json::array()}};
  for (const Config& config : spec.configs) {
    Strings packages = config.conda_packages;
    for (const RequirementLine& line : config.requirements) packages.push_back(line.text);
    view["configs"].push_back({{"name", config.name},
                               {"file", text_or_null(config.file)},
                               {"backend", config.backend},
                               {"requirements", packages}});
  }
  for (const JobSpec& job : spec.jobs) {
    view["jobs"].push_back(
        {{"name", job.name}, {"run", job.run}, {"timeout", job.timeout}, {"cells", job.cells.size()}});
  }
  for (const PlannedTask& task : plan_next_batch(spec, {})) {
    const Cell& cell = spec.job(task.job).cells.at(task.cell);
    view["tasks"].push_back(planned_view(task, stored_cell(cell)));
  }
  return view;
}

Json attempt_view(Daemon& daemon, const RunRow& run, const TaskRow& attempt) {
  TaskRow as_it_ended = attempt;
  as_it_ended.state = attempt.result.state;
  as_it_ended.reason = attempt.result.reason;
  Json view = task_view(daemon.layout, run, as_it_ended);
  for (const char* of_the_task : {"attempts", "disturbed_attempts"}) view.erase(of_the_task);
  const auto stored = daemon.store.machine.telemetry(attempt.attempt);
  view.update({{"attempt", attempt.attempt},
               {"disturbances", attempt.result.disturbances},
               {"samples", stored ? parse_json(*stored) : Json(Telemetry())}});
  for (Json& series : view["samples"]["gpus"]) {
    for (Json& sample : series) sample["reasons"] = reason_names(sample.at("reasons"));
  }
  return view;
}

Json measurement_view(const MeasurementRow& row, const VariedSettings& varied) {
  Json view = row.measurement;
  view.update(planned_view({row.config, row.job, 0, row.round, row.block}, row.cell));
  const Measurement& stored = row.measurement;
  view.update({{"variant", varied.name(settings_scope(row.job, row.cell.name, stored.benchmark,
                                                      stored.variant, stored.metric),
                                       stored.variant, stored.settings)},
               {"better", published(stored.better)},
               {"direction", stored.better == Better::kUnknown ? "unknown" : "known"},
               {"partial", row.partial},
               {"disturbed", row.disturbed},
               {"attempt", row.cursor.attempt},
               {"node", row.node},
               {"gpu", text_or_null(row.gpus)}});
  return view;
}

Json progress_view(Daemon& daemon, const RunRow& run) {
  Json view = run_summary(run);
  view.update({{"held", has_ended(run.state) ? Json() : held_view(daemon)},
               {"activity", nullptr},
               {"time_left", nullptr}});
  if (run.state != RunState::kRunning) return view;
  const std::optional<StepRow>& step = daemon.current_step;
  if (step) view.update({{"activity", step->title}, {"step", step->id}});
  const Json allocations = allocations_view(daemon.store, run.id);
  if (!allocations.empty()) view["activity"] = describe_allocations(allocations);
  if (const std::string search = daemon.store.bisections.get(run.id).progress; !search.empty()) {
    view["activity"] =
        view["activity"].is_null() ? search : view["activity"].get<std::string>() + "; " + search;
  } else if (const auto typical = daemon.store.tasks.typical_duration(run.id);
             typical && allocations.empty()) {
    const double spent = step && step->kind == StepKind::kAttempt
                             ? std::min(unix_time() - step->started_at, typical->count())
                             : 0;
    view["time_left"] = typical->count() * static_cast<double>(run.tasks_total - run.tasks_done) - spent;
  }
  return view;
}

}  // namespace sweepd
