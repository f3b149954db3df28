#include "daemon/slurm/allocations.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/identity.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/execute/attempts.hpp"
#include "daemon/execute/probes.hpp"
#include "daemon/execute/services.hpp"
#include "daemon/run/machine.hpp"
#include "daemon/run/steps.hpp"
#include "daemon/slurm/allocation_rules.hpp"
#include "runners/step_log.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

/// An NFS client may go by what it knew for a minute.
constexpr Seconds kSharedFileLag{90};

}  // namespace

Variables Allocations::command_variables() const {
  const Variables sweeps = context_.sweep_variables("");
  const Variables own = own_variables();
  const auto setting = [&](const char* name, const std::string& callers) {
    return value_or(sweeps, name, callers.empty() ? value_or(own, name) : callers);
  };
  Variables variables{
      {"PATH",
       join({value_or(sweeps, "PATH"), context_.secrets.tool_path, value_or(own, "PATH", kDefaultPath)},
            ":")},
      {"HOME", value_or(sweeps, "HOME")},
      {"USER", value_or(sweeps, "USER")},
      {"SLURM_CONF", setting("SLURM_CONF", context_.secrets.slurm_conf)},
      {"SLURM_CONF_SERVER", setting("SLURM_CONF_SERVER", context_.secrets.slurm_conf_server)}};
  std::erase_if(variables, [](const auto& entry) { return entry.second.empty(); });
  return variables;
}

BatchHandle Allocations::handle_of(const AllocationRow& row) const {
  return {row.name,
          context_.host.layout.scratch(context_.user().uid, context_.run.id) / formatted("slurm-{}", row.id)};
}

std::string Allocations::wanted_node() const {
  const auto last = store_.allocations.last_placed(context_.run.id);
  if (!last) return "";
  const bool is_lost = last->state == "NODE_FAIL" || is_listed(broken_nodes_, last->node);
  return must_stay_in_place(needs_one_node_, is_lost) ? last->node : "";
}

SubmitRequest Allocations::request_for(const AllocationRow& row) const {
  SlurmSpec slurm = context_.spec.slurm.value();
  if (slurm.gpus == 0 && !is_listed(context_.spec.machine.optional, "gpus"))
    slurm.gpus = static_cast<int>(context_.spec.machine.gpus.size());
  return {command_variables(), slurm, handle_of(row)};
}

std::vector<StepRow> Allocations::open_steps(const AllocationRow& row) const {
  std::vector<StepRow> steps =
      store_.steps.list(context_.run.id, row.steps.front(), static_cast<int>(row.steps.size()));
  std::erase_if(steps, [&](const StepRow& step) { return !step.is_open || step.id > row.steps.back(); });
  return steps;
}

std::map<StepId, Bytes> Allocations::service_logs(const AllocationRow& row) const {
  const auto most = static_cast<int>(row.steps.size());
  std::map<StepId, Bytes> lengths;
  for (const StepRow& step : store_.steps.list(context_.run.id, row.steps.front() - most, most)) {
    if (step.id >= row.steps.front()) break;
    if (step.kind != StepKind::kService) lengths.clear();
    if (step.kind == StepKind::kService)
      lengths[step.id] = log_length(context_.host.layout.step(step.run, step.id));
  }
  return lengths;
}

// The node starts and stops them. Here a step only holds the log, so it is closed at once.
std::map<std::string, StepId> Allocations::begin_services(const std::vector<TaskRow>& tasks,
                                                          const RunEnvironments& environments,
                                                          Batch& batch) const {
  std::map<std::string, StepId> by_title{{"", 0}};
  for (const TaskRow& task : tasks) {
    if (by_title.contains(service_title(context_.spec, task.plan))) continue;
    auto [step, spec] = begin_service(context_, task.plan, environments.find(task.plan.config)->environment);
    complete_spec(context_, step, spec);
    store_.steps.close(step.id);
    by_title[step.title] = step.id;
    batch.services[std::to_string(step.id)] = std::move(spec);
  }
  return by_title;
}

void Allocations::refuse(const std::string& reason) const {
  if (store_.runs.get(context_.run.id).reason.empty()) context_.warn(reason);
  context_.abandon(TaskState::kSkipped, reason);
}

bool Allocations::is_winding_down() const {
  return store_.runs.pause() || !store_.runs.get(context_.run.id).reason.empty() || !damaged_keys_.empty();
}

void Allocations::note_damage(const AllocationRow& row, const std::string& key, ExitRecord& record) {
  const bool is_first_to_find_it = damaged_keys_.insert(key).second;
  damage_.note(record, is_first_to_find_it && row.id == lone_allocation_);
}

Async<> Allocations::rehearse() {
  Worker worker(context_.user(), request_for({.name = "sweepd"}));
  worker.stop_when([this] { return context_.must_stop(); });
  try {
    const SubmitReply reply = co_await worker.answer();
    // A trial also fails while the nodes are down, which a real job waits out.
    if (reply.is_refused && !contains_any(reply.error, {"not available", "currently"}))
      refuse("Slurm refuses the job: " + reply.error);
  } catch (const Error&) {
    if (!context_.must_stop()) throw;
  }
}

Async<bool> Allocations::submit(std::vector<TaskRow> tasks, const RunEnvironments& environments) {
  AllocationRow row{.name = formatted("sweepd-{}-{}", context_.run.id, random_token().substr(0, 12))};
  Batch batch{.tuning = tune_request(context_.host, context_.spec), .gpus = context_.spec.slurm->gpus};
  store_.transact([&] {
    const std::map<std::string, StepId> services = begin_services(tasks, environments, batch);
    for (const TaskRow& task : tasks) {
      auto [step, spec] = begin_attempt(context_, task, *environments.find(task.plan.config),
                                        services.at(service_title(context_.spec, task.plan)));
      complete_spec(context_, step, spec);
      make_directories(context_.host.layout.step(step.run, step.id), 0700);  // It keeps the id taken.
      row.steps.push_back(step.id);
      if (!batch.tuning.slot_sizes.empty())
        batch.slots.emplace_back(
            context_.spec.gpus_per_task(context_.spec.job(task.plan.job), task.plan.cell),
            task.plan.slot.value_or(0));
      if (const auto& range = context_.spec.job(task.plan.job).capacity)
        batch.load_variables[batch.steps.size()] = range->variable();
      batch.steps.push_back(std::move(spec));
    }
    row.id = store_.allocations.add(context_.run.id, row);
  });
  SubmitRequest request = request_for(row);
  request.nodes = {wanted_node(), broken_nodes_};
  if (damage_.has_had_damage()) lone_allocation_ = row.id;
  damaged_keys_.clear();
  request.batch = std::move(batch);
  const SubmitReply reply = co_await call_worker(context_.user(), request);
  trouble = reply.is_refused ? "" : reply.error;
  // Even after a refusal, the next look asks Slurm whether it has the job, before the attempts are withdrawn.
  if (reply.is_refused)
    refuse("Slurm refuses the job: " + reply.error +
           (broken_nodes_.empty() ? "" : "; jobs have failed on " + join_some(broken_nodes_, 5)));
  if (reply.job_id == 0) co_return false;
  row.job_id = reply.job_id;
  row.state = "PENDING";
  store_.allocations.update(row);
  context_.changed.notify();
  co_return true;
}

bool Allocations::is_spare(const StepRow& step) const {
  return context_.spec.job(step.job).capacity &&
         store_.tasks.open_attempt(step.id).task.state != TaskState::kRunning;
}

// A load is chosen as late as can be, so that it has the best guess.
std::map<std::size_t, std::string> Allocations::choose_loads(const AllocationRow& row,
                                                             const std::vector<StepRow>& open) const {
  std::map<std::size_t, std::string> loads;
  if (row.node.empty()) return loads;
  const auto side_by_side =
      static_cast<std::size_t>(context_.spec.slot_sizes().empty() ? 1 : context_.spec.cards_of_allocation());
  std::set<TaskId> coming;
  std::size_t place = row.steps.size() - open.size();
  for (auto step = open.begin(); step != open.end() && coming.size() < side_by_side; ++step, ++place) {
    if (is_spare(*step)) {
      loads[place] = "";
      continue;
    }
    OpenAttempt attempt = store_.tasks.open_attempt(step->id);
    if (!coming.insert(attempt.task.id).second) break;
    if (!context_.spec.job(step->job).capacity) continue;
    const LoadSearch search =
        attempt.search ? *attempt.search
                       : search_for(context_, attempt.task, attempt.task.attempt >= row.steps.front());
    attempt.task.plan.load = search.load;
    if (!attempt.search)
      store_.transact([&] {
        store_.tasks.aim_attempt(step->id, search);
        store_.steps.set_title(step->id, task_title(context_.spec, attempt.task.plan));
      });
    loads[place] = load_text(search.load);
  }
  return loads;
}

void Allocations::note(const AllocationRow& before, const AllocationRow& now, const BatchTraces& traces) {
  if (now == before) return;
  store_.transact([&] {
    store_.allocations.update(now);
    if (!now.reason.empty() && told_.insert(now.reason).second)
      context_.report(formatted("Slurm job {} is {}: {}", now.job_id, lowercase(now.state), now.reason));
    if (now.facts == before.facts || !told_.insert(dump_json(now.facts)).second) return;
    const StringMap merged = merged_fingerprint(store_.allocations.fingerprints(context_.run.id));
    if (merged == store_.machine.fingerprint(context_.run.id)) return;
    store_.machine.add_fingerprint(context_.run.id, merged);
    for (const std::string& warning : traces.status->warnings)
      context_.warn(one_line(now.node + ": " + warning));
  });
  context_.changed.notify();
}

Async<> Allocations::collect(AllocationRow row, BatchTraces traces) {
  const std::vector<StepRow> steps = open_steps(row);
  for (std::size_t at = 0; at < std::min(steps.size(), traces.records.size()); ++at) {
    if (is_spare(steps[at])) {
      withdraw_attempt(context_, steps[at]);
      continue;
    }
    ExitRecord& record = traces.records[at];
    record.reason = context_.conceal(record.reason);
    if (std::count(traces.status->suspended.begin(), traces.status->suspended.end(),
                   row.steps.size() - steps.size() + at) > 0)
      record.disturbances.emplace_back("Slurm suspended the job");
    if (!record.survivors.empty()) record.warnings.push_back("a process survived SIGKILL on " + row.node);
    const std::size_t place = row.steps.size() - steps.size() + at;
    const auto* slot = place < traces.status->slots.size() ? &traces.status->slots[place] : nullptr;
    store_.steps.set_place(steps[at].id, row.node,
                           one_line(slot != nullptr ? slot->first : traces.status->gpus, 4000));
    const AttemptEnd end{
        .record = record,
        .is_environment_in_use = true,
        .busy_slots = slot != nullptr ? std::optional(slot->second) : std::nullopt,
        .on_damage = [&](const std::string& key, ExitRecord& spoilt) { note_damage(row, key, spoilt); }};
    co_await conclude_attempt(context_, steps[at], end);
    // Its environment has just been checked, so only its caches are left.
    const AttemptEnd checked{.record = record, .does_service_go_on = true};
    if (is_spare(steps[at]) && !context_.must_stop())
      co_await tidy_after_search(context_, store_.tasks.open_attempt(steps[at].id), checked);
  }
}

// The first step without a record bears the loss, so that a job which always dies is not tried for ever.
Async<> Allocations::close(AllocationRow row, BatchTraces traces) {
  const NodeStatus status = traces.status.value_or(NodeStatus());
  if (!status.refusal.empty()) refuse(one_line(row.node + ": " + status.refusal, 1000));
  std::vector<StepRow> steps = open_steps(row);
  std::size_t before = row.steps.size() - steps.size();
  for (; !steps.empty() && is_spare(steps.front()); ++before) {
    withdraw_attempt(context_, steps.front());
    steps.erase(steps.begin());
  }
  const bool had_started = status.started > before;
  const bool was_taken_back = row.state == "CANCELLED" && !traces.status;
  const bool is_lost = row.job_id != 0 && status.refusal.empty() && !was_taken_back && !context_.must_stop();
  const std::string loss = context_.conceal(describe_loss(row, traces));
  if (shows_broken_node(row, traces) && !is_listed(broken_nodes_, row.node)) {
    broken_nodes_.push_back(row.node);
    context_.warn(formatted("going on without {}: {}", row.node, loss));
  }
  bool is_given_up = false;
  // A probe that was lost has borne the loss for the next of its search.
  const auto follows_loss = [&](const StepRow& step) {
    const TaskRow task = store_.tasks.open_attempt(step.id).task;
    return task.attempt >= row.steps.front() && task.result.state == TaskState::kLost;
  };
  if (!steps.empty() && (had_started || (is_lost && !follows_loss(steps.front())))) {
    std::optional<ExitRecord> record;
    if (context_.must_stop())
      record = {.ending = context_.is_cancelled() ? Ending::kStopped : Ending::kTimedOut,
                .reason = context_.overdue_reason(),
                .started_ns = static_cast<std::int64_t>(steps.front().started_at * 1e9),
                .ended_at = unix_time(),
                .has_output = true};
    store_.steps.set_place(steps.front().id, row.node, one_line(status.gpus, 4000));
    const AttemptEnd end{.record = record, .loss = loss, .is_environment_in_use = true};
    co_await conclude_attempt(context_, steps.front(), end);
    is_given_up = store_.tasks.open_attempt(steps.front().id).task.state == TaskState::kLost;
    steps.erase(steps.begin());
  }
  row.is_open = false;
  store_.transact([&] {
    for (const StepRow& step : steps) {
      const TaskId task = store_.tasks.open_attempt(step.id).task.id;
      const bool has_ended = is_spare(step);
      withdraw_attempt(context_, step);
      if (is_given_up && !has_ended) store_.tasks.set_state(task, TaskState::kSkipped, loss);
    }
    store_.allocations.update(row);
  });
  // Without its folder, a job that Slurm starts after all finds nothing to do.
  co_await remove_as(context_.user(), handle_of(row).folder);
}

Async<bool> Allocations::look(bool asks_slurm) {
  const std::vector<AllocationRow> out = store_.allocations.open(context_.run.id);
  SurveyRequest request{command_variables(), {},           asks_slurm, trouble.empty(), context_.must_stop(),
                        is_winding_down(),   wanted_node()};
  std::map<StepId, StepRow> in_flight;
  for (const AllocationRow& row : out) {
    const std::vector<StepRow> steps = open_steps(row);
    request.batches.push_back(
        {handle_of(row), row.steps.size() - steps.size(),
         steps.empty() ? 0 : log_length(context_.host.layout.step(context_.run.id, steps.front().id)),
         service_logs(row), choose_loads(row, steps)});
    if (!steps.empty()) in_flight[steps.front().id] = steps.front();
  }
  if (!in_flight.empty()) *context_.in_flight = in_flight;
  Worker worker(context_.user(), request);
  worker.on_part([&](const SurveyRequest::Part& part) {
    if (part.service != 0 && !request.batches.at(part.batch).service_logs.contains(part.service)) return;
    const Path folder = context_.host.layout.step(
        context_.run.id, part.service != 0 ? part.service : out.at(part.batch).steps.at(part.step));
    if (log_length(folder) <= part.start + context_.host.settings().log_limit)
      append_log_part(folder, part.start, from_base64(part.data));
  });
  const BatchSurvey survey = co_await worker.answer();
  if (survey.has_slurms_answer || !survey.error.empty()) trouble = survey.error;
  bool has_any_ended = false;
  for (std::size_t at = 0; at < out.size(); ++at) {
    const BatchTraces& traces = survey.batches.at(at);
    const AllocationRow row = updated_allocation(out[at], traces);
    const Fate fate = fate_of(out[at], traces, survey.has_slurms_answer,
                              request.batches[at].collected + traces.records.size());
    note(out[at], row, traces);
    if (traces.status) co_await collect(row, traces);
    if (fate == Fate::kOut ||
        (fate == Fate::kAwaitingFiles && awaiting_files_[row.id].elapsed() < kSharedFileLag))
      continue;
    co_await close(row, traces);
    has_any_ended |= fate != Fate::kNeverSubmitted;
  }
  co_return has_any_ended;
}

}  // namespace sweepd
