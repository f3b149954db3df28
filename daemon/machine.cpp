#include "daemon/machine.hpp"

#include "base/json.hpp"
#include "daemon/gate.hpp"
#include "daemon/workers.hpp"
#include "results/differences.hpp"

namespace sweepd {
namespace {

/// A call that a cancel cuts short, as nvidia-smi may hang.
WorkerCall machine_call(const RunContext& context, Operation operation, Json request) {
  WorkerCall call{own_identity(), operation, std::move(request)};
  call.is_unwanted = [&context] { return context.must_stop(); };
  return call;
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

void take_tuning(const RunContext& context, Tuning tuning) {
  if (!tuning.refusal.empty()) {
    context.warn(tuning.refusal);
    return context.abandon(TaskState::kSkipped, tuning.refusal);
  }
  const Strings known =
      tuning.warnings.empty() ? Strings() : context.store.runs.warnings(context.run.id, 1000);
  for (const std::string& warning : tuning.warnings) {
    if (!is_listed(known, warning)) context.warn(warning);
  }
  store_fingerprint(context, tuning.fingerprint);

  context.daemon.tuning = std::move(tuning);
}

std::vector<std::uint64_t> marks_of_setup_hooks(const RunContext& context) {
  std::vector<std::uint64_t> marks;
  for (const StepRow& step : context.store.steps.open_steps(context.run.id)) {
    if (const auto mark = context.daemon.launcher->probe(context.daemon.layout.step(step.run, step.id)).mark)
      marks.push_back(mark);
  }
  return marks;
}

/// What keeps the host from being tuned just now; empty if nothing did.
Async<std::string> try_tuning(const RunContext& context) {
  const HostFile& host = context.daemon.host;
  Tuning tuning{.refusal = policy_objection(host.tuning, context.spec.machine)};
  TuneRequest request = tune_request(context);
  request.own_marks = marks_of_setup_hooks(context);
  const WorkerCall call = machine_call(context, Operation::kTune, request);
  try {
    if (tuning.refusal.empty()) {
      const Json answer = co_await call_worker(context.daemon, call);
      tuning = answer.get<Tuning>();
    }
  } catch (const Error& error) {
    co_return formatted("host fault: {}", error.what());
  }
  if (!tuning.obstacle.empty()) co_return tuning.obstacle;
  take_tuning(context, std::move(tuning));
  co_return "";
}

}  // namespace

TuneRequest tune_request(const RunContext& context) {
  const HostFile& host = context.daemon.host;
  TuneRequest request{host.access, context.daemon.layout.tuning_journal(), context.spec.machine,
                      host.tuning.cpus, host.tuning.gpus};
  if (const auto found = context.spec.visible_devices.find("CUDA_VISIBLE_DEVICES");
      found != context.spec.visible_devices.end())
    request.visible_gpus = split(replace_all(found->second, " ", ""), ',');
  return request;
}

std::string missing_gpu_problem(const Daemon& daemon, const MachineSpec& machine) {
  if (machine.gpus.empty() || is_listed(machine.optional, "gpus") || find_nvidia_smi(daemon.host.access))
    return "";
  return "the sweep asks for a GPU (machine.gpus), but " + no_gpu_message(daemon.host.access);
}

Async<> tune_host(const RunContext& context) {
  Daemon& daemon = context.daemon;
  const Finally moving([&] { daemon.set_held(""); });
  for (const Stopwatch waited; !context.must_stop() && !daemon.store.runs.pause();) {
    const std::string obstacle = co_await try_tuning(context);
    if (obstacle.empty() || context.must_stop()) break;
    co_await hold_queue(daemon, obstacle, time_to_next_look(waited));
  }
}

Async<> restore_host(Daemon& daemon) {
  daemon.tuning.reset();
  if (!is_present(daemon.layout.tuning_journal())) co_return;
  const TuneRequest request{daemon.host.access, daemon.layout.tuning_journal()};
  const WorkerCall call{own_identity(), Operation::kRestore, request};
  co_await call_worker(daemon, call);
}

Async<std::string> check_gpus(const RunContext& context) {
  const Daemon& daemon = context.daemon;
  if (!daemon.tuning || daemon.tuning->gpus.gpus.empty()) co_return "";
  const WorkerCall call =
      machine_call(context, Operation::kCheckGpus, WatchSpec{daemon.host.access, daemon.tuning->gpus});
  try {
    const Json obstacle = co_await call_worker(daemon, call);
    co_return obstacle.get<std::string>();
  } catch (const Error& error) {
    co_return formatted("host fault: {}", error.what());
  }
}

}  // namespace sweepd
