// sweepd-node FOLDER: the Slurm job. It runs the folder's batch through the local launcher.

#include "daemon/slurm/node.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "daemon/protocol/hold.hpp"
#include "daemon/run/gpu_hold.hpp"
#include "daemon/slurm/batch.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/gpu/gpu_choice.hpp"
#include "runners/host/tuner.hpp"
#include "runners/launcher.hpp"
#include "runners/step.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {
namespace {

/// Then the allocation is given back, and its work may get another node.
constexpr Seconds kLongestObstacle{600};
/// Slurm signals a job's processes one by one, so ours may come just after the one that ended a step.
constexpr Seconds kSignalLag{0.1};

Variables slurm_variables() {
  Variables variables = own_variables();
  std::erase_if(variables, [](const auto& entry) {
    return !entry.first.starts_with("SLURM") && entry.first != "CUDA_VISIBLE_DEVICES";
  });
  return variables;
}

Fd watch_slurms_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGCONT}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

class Node {
 public:
  Node(Path folder, Batch batch) : folder_(std::move(folder)), batch_(std::move(batch)) {}

  void run() {
    status_.node = value_or(inherited_, "SLURMD_NODENAME");
    choose_slurms_gpus();
    publish();
    if (wait_out([&] { return tune(); }) && status_.refusal.empty()) {
      for (StepSpec& step : batch_.steps) {
        if (!serve(step) || !wait_out([&] { return gpus_obstacle(); }) || !run_step(step)) break;
      }
    }
    stop_service();
    status_.is_done = true;
    publish();
  }

 private:
  void publish() const {
    replace_file(folder_ / kNodeStatusFile, dump_json(status_), Durability::kOnDisk, 0600);
  }

  /// An exclusive job is given every GPU of its node.
  void choose_slurms_gpus() {
    MachineSpec& machine = batch_.tuning.machine;
    Strings given = split(value_or(inherited_, "CUDA_VISIBLE_DEVICES"), ',');
    given.resize(std::min(given.size(), static_cast<std::size_t>(batch_.gpus)));
    if (!machine.gpus.empty() || given.empty()) return;
    inherited_["CUDA_VISIBLE_DEVICES"] = status_.gpus = join(given, ",");
    if (gpu_backend(batch_.tuning.host)->why_absent().empty()) {
      machine.gpus = given;
    } else {
      status_.warnings.emplace_back("there is no nvidia-smi, so the GPUs are not watched");
    }
  }

  std::optional<GpuObstacle> tune() try {
    batch_.tuning.journal = folder_ / "tuning.json";
    tuning_ = tune_machine(batch_.tuning);
    if (tuning_.obstacle) return tuning_.obstacle;
    append(status_.warnings, tuning_.warnings);
    status_.refusal = tuning_.refusal;
    status_.fingerprint = tuning_.fingerprint;
    status_.fingerprint["node"] = status_.node;
    if (!tuning_.gpus.gpus.empty()) status_.gpus = tuning_.gpus.devices();
    return std::nullopt;
  } catch (const Error& error) {
    return GpuObstacle{GpuTrouble::kFault, error.what()};
  }

  [[nodiscard]] std::optional<GpuObstacle> gpus_obstacle() const {
    return tuning_.gpus.gpus.empty() ? std::nullopt
                                     : gpu_obstacle(*gpu_backend(batch_.tuning.host), tuning_.gpus);
  }

  /// False if the batch must end instead.
  bool wait_out(const std::function<std::optional<GpuObstacle>()>& find_obstacle) {
    for (const Stopwatch waited; !is_stopping_ && waited.elapsed() < kLongestObstacle;) {
      const auto obstacle = find_obstacle();
      status_.obstacle = sentence_of(hold_for(obstacle)).value_or("");
      status_.is_host_fault = obstacle && obstacle->kind == GpuTrouble::kFault;
      if (!status_.obstacle.empty()) publish();
      wait_for({}, status_.obstacle.empty() ? Seconds(0) : std::max(waited.elapsed() / 10, Seconds(0.25)));
      if (status_.obstacle.empty()) return !is_stopping_;
    }
    return false;
  }

  void wait_for(const Fd& event, Seconds limit) {
    std::array<pollfd, 2> watched{{{signals_.get(), POLLIN, 0}, {event.get(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), poll_milliseconds(limit));
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;)
      (signal.ssi_signo == SIGTERM ? is_stopping_ : was_resumed_) = true;
  }

  void launch(StepSpec step, const Path& folder) {
    step.folder = folder;
    for (Phase& phase : step.phases) overlay(phase.variables, inherited_);
    place_attempt(step, tuning_, batch_.tuning.machine, batch_.tuning.host);
    launcher_->launch(step, {});
  }

  StepTraces await(const Path& step, bool until_record) {
    StepTraces traces;
    while ((traces = launcher_->probe(step)).supervisor_alive && !(until_record && traces.record)) {
      if (is_stopping_) launcher_->stop(step);
      const Fd news = launcher_->watch(step, until_record);
      wait_for(news, news ? Seconds(3600) : kSignalLag);
    }
    while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
    if (!traces.record) launcher_->end_remains(step);
    return traces;
  }

  /// Has the attempt's service up, and no other. False if the batch must end instead.
  bool serve(StepSpec& attempt) {
    const std::string id = attempt.service.filename();
    if (!id.empty()) attempt.service = folder_ / service_folder_name(id);
    if (!service_.empty() && (service_ != attempt.service || !is_service_due(launcher_->probe(service_))))
      stop_service();
    if (service_ == attempt.service) return true;
    if (!wait_out([&] { return gpus_obstacle(); })) return false;
    service_ = attempt.service;
    // One that starts again goes on with the same log.
    for (const char* name : {kStepLockFile, kStepExitFile, kStepSettledFile, kServiceUsedFile})
      unlink((service_ / name).c_str());
    launch(batch_.services.at(id), service_);
    tuning_.gpus.own_marks = {await(service_, true).mark};
    return true;
  }

  void stop_service() {
    if (service_.empty()) return;
    launcher_->stop(service_);
    await(service_, false);
    launcher_->end_remains(std::exchange(service_, {}));
    tuning_.gpus.own_marks.clear();
  }

  /// Whether the next may follow.
  bool run_step(const StepSpec& step) {
    const Path folder = folder_ / std::to_string(status_.started++);
    publish();
    was_resumed_ = false;
    launch(step, folder);
    const StepTraces traces = await(folder, false);
    if (traces.record && traces.record->is_service_spent) stop_service();
    if (!is_stopping_) wait_for({}, kSignalLag);
    if (is_stopping_ || !traces.record || traces.record->ending == Ending::kStopped) return false;
    if (was_resumed_) status_.suspended.push_back(status_.finished);
    ++status_.finished;
    return traces.record->survivors.empty();
  }

  Path folder_;
  Batch batch_;
  Fd signals_ = watch_slurms_signals();
  Variables inherited_ = slurm_variables();
  std::unique_ptr<Launcher> launcher_ = make_local_launcher(own_program("sweepd-supervisor"));
  Tuning tuning_;
  NodeStatus status_;
  Path service_;  ///< The folder of the one that is up.
  bool is_stopping_ = false;
  bool was_resumed_ = false;
};

/// Only one job can rename it, so a batch never runs twice.
Batch claim_batch(const Path& folder) {
  const Path claimed = folder / "claimed.json";
  if (rename((folder / kBatchFile).c_str(), claimed.c_str()) != 0) fail_errno("take the work in", folder);
  auto batch = parse_json(read_file(claimed)).get<Batch>();
  unlink(claimed.c_str());
  if (batch.version != kStepVersion) fail(Fault::kFailure, "this node has another version of sweepd");
  return batch;
}

}  // namespace

void run_node(const Path& folder) { Node(folder, claim_batch(folder)).run(); }

}  // namespace sweepd
