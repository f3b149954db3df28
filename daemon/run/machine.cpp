#include "daemon/run/machine.hpp"

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/identity.hpp"
#include "base/text.hpp"
#include "daemon/api/gpu_hold.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/run/clearance.hpp"
#include "results/differences.hpp"
#include "runners/local/processes.hpp"

namespace sweepd {
namespace {

/// A cancel cuts it short, as a GPU's tools may hang.
template <typename Op>
Async<typename Op::Reply> call_unless_stopped(const RunContext& context, const Op& operation) {
  Worker worker(own_identity(), operation);
  worker.stop_when([&context] { return context.must_stop(); });
  return worker.answer();
}

void store_fingerprint(const RunContext& context, const StringMap& facts) {
  const StringMap before = context.store.machine.fingerprint(context.run.id);
  if (before == facts) return;
  context.store.transact([&] {
    context.store.machine.add_fingerprint(context.run.id, facts);
    if (!before.empty())
      context.warn("the host changed during the run: " + describe(differences(before, facts)));
  });
}

void take_tuning(RunContext& context, Tuning tuning) {
  if (!tuning.refusal.empty()) {
    context.warn(tuning.refusal);
    return context.abandon(TaskState::kSkipped, tuning.refusal);
  }
  for (const std::string& warning : tuning.warnings) context.warn_once(warning);
  store_fingerprint(context, tuning.fingerprint);

  context.tuning = std::move(tuning);
}

/// The devices that it was given first, unless the host has started again since, perhaps with other cards.
Strings earlier_gpus(const RunContext& context) {
  const std::string boot = read_boot_id(context.host.settings().access.procfs);
  return split(value_or(context.store.machine.first_fingerprint(context.run.id, boot), "job.gpus"), ',');
}

/// What keeps the host from being tuned just now, if anything did.
Async<std::optional<Hold>> try_tuning(RunContext& context) {
  Tuning tuning{.refusal = policy_objection(context.host.settings().tuning, context.spec.machine)};
  TuneHost request{tune_request(context.host, context.spec)};
  request.own_steps = lingering_steps(context, "");
  request.earlier_gpus = earlier_gpus(context);
  try {
    if (tuning.refusal.empty()) tuning = co_await call_unless_stopped(context, request);
  } catch (const Error& error) {
    tuning.obstacle = {GpuTrouble::kFault, error.what()};
  }
  if (tuning.obstacle) co_return hold_for(tuning.obstacle);
  take_tuning(context, std::move(tuning));
  co_return std::nullopt;
}

}  // namespace

TuneRequest tune_request(const Host& owned, const RunSpec& spec) {
  const HostFile& host = owned.settings();
  TuneRequest request{host.access, owned.layout.tuning_journal(), spec.machine, host.tuning.cpus,
                      host.tuning.gpus};
  if (const auto found = spec.origin.visible_devices.find("CUDA_VISIBLE_DEVICES");
      found != spec.origin.visible_devices.end())
    request.visible_gpus = split(replace_all(found->second, " ", ""), ',');
  request.slot_sizes = spec.slot_sizes();
  return request;
}

Async<Strings> check_slots(const Host& host, const RunSpec& spec) {
  const RehearseSlots request{tune_request(host, spec)};
  if (spec.spans_hosts() || request.slot_sizes.empty() || !gpu_backend(request.host)->why_absent().empty())
    co_return Strings();
  co_return co_await call_worker(request);
}

std::string missing_gpu_problem(const HostAccess& host, const MachineSpec& machine) {
  const std::string absence =
      machine.gpus.empty() || is_listed(machine.optional, "gpus") ? "" : gpu_backend(host)->why_absent();
  return absence.empty() ? "" : "the sweep asks for a GPU (machine.gpus), but " + absence;
}

Async<> tune_host(RunContext& context) {
  const Finally moving([&] { context.holds.clear(); });
  for (const Stopwatch waited; !context.must_stop() && !context.store.runs.pause();) {
    const std::optional<Hold> obstacle = co_await try_tuning(context);
    if (!obstacle || context.must_stop() || context.is_time_to_give_way()) break;
    co_await hold_run(context, obstacle, time_to_next_look(waited));
  }
}

Async<> restore_host(const Host& host) {
  if (!is_present(host.layout.tuning_journal())) co_return;
  const RestoreHost request{host.settings().access, host.layout.tuning_journal()};
  co_await call_worker(request);
}

Async<> find_driver(RunContext& context) {
  const FindDriver request{context.secrets.library_path, context.host.settings().access.library_path};
  if (request.submitters_path.empty() && request.daemons_path.empty()) co_return;
  try {
    context.driver_folders = co_await context.worker_for(request).answer();
  } catch (const Error& error) {
    context.warn(formatted("cannot look for the GPU's driver in LD_LIBRARY_PATH: {}", error.what()));
  }
}

std::vector<OwnStep> lingering_steps(const RunContext& context, const std::string& devices) {
  std::vector<OwnStep> found;
  for (const StepRow& step : context.store.steps.open_steps(context.run.id)) {
    if (step.kind == StepKind::kAttempt || (!devices.empty() && !step.gpus.empty() && step.gpus != devices))
      continue;
    const StepTraces traces =
        context.supervisors.launcher().probe(context.host.layout.step(step.run, step.id));
    if (traces.lingering && traces.supervisor_alive && !traces.settled) found.push_back(*traces.lingering);
  }
  return found;
}

StringMap take_card_faults(RunContext& context) {
  if (!context.card_events || !context.tuning) return {};
  return context.card_events->take(context.tuning->gpus).faults;
}

bool warn_of_card_faults(RunContext& context) {
  const StringMap faults = take_card_faults(context);
  for (const auto& [uuid, fault] : faults) context.warn_once("a fault of the host, between jobs: " + fault);
  return !faults.empty();
}

Async<std::optional<Hold>> check_gpus(const RunContext& context, GpuChoice gpus) {
  if (gpus.gpus.empty()) co_return std::nullopt;
  CheckGpus request{context.host.settings().access, gpus};
  request.gpus.own_steps = lingering_steps(context, gpus.devices());
  std::optional<GpuObstacle> obstacle;
  try {
    obstacle = co_await call_unless_stopped(context, request);
  } catch (const Error& error) {
    obstacle = {GpuTrouble::kFault, error.what()};
  }
  co_return hold_for(obstacle);
}

}  // namespace sweepd
