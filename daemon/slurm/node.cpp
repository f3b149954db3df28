// sweepd-node FOLDER: the Slurm job. It runs the folder's batch through the local launcher.

#include "daemon/slurm/node.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>

#include <cmath>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "daemon/api/gpu_hold.hpp"
#include "daemon/protocol/hold.hpp"
#include "daemon/slurm/batch.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/gpu/card_events.hpp"
#include "runners/gpu/gpu_obstacle.hpp"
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
      while (status_.started < batch_.steps.size() && run_together(next_steps())) continue;
    }
    for (auto& [slot, service] : services_) stop_service(service);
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
    for (const auto& [size, number] : batch_.slots) {
      if (slots_of(size).size() <= number && status_.refusal.empty())
        status_.refusal = "gpus_per_task needs nvidia-smi on the node, and all the cards of slurm.gpus";
    }
    if (!tuning_.gpus.gpus.empty()) status_.gpus = tuning_.gpus.devices();
    return std::nullopt;
  } catch (const Error& error) {
    return GpuObstacle{GpuTrouble::kFault, error.what()};
  }

  [[nodiscard]] std::optional<GpuObstacle> gpus_obstacle() const {
    return tuning_.gpus.gpus.empty() ? std::nullopt : gpu_obstacle(batch_.tuning.host, tuning_.gpus);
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
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
      if (signal.ssi_signo == SIGTERM) {
        is_stopping_ = true;
      } else {
        was_resumed_ = true;
      }
    }
  }

  [[nodiscard]] std::vector<Slot> slots_of(int size) const {
    std::vector<Slot> slots = tuning_.slots;
    std::erase_if(slots, [&](const Slot& slot) { return slot.size != size; });
    return slots;
  }

  [[nodiscard]] std::size_t slot_number(std::size_t step) const {
    return batch_.slots.empty() ? 0 : batch_.slots[step].second;
  }

  [[nodiscard]] Slot slot_of(std::size_t step) const {
    Slot slot =
        batch_.slots.empty() ? tuning_.whole() : slots_of(batch_.slots[step].first).at(slot_number(step));
    slot.gpus.own_steps = tuning_.gpus.own_steps;
    return slot;
  }

  [[nodiscard]] std::vector<std::size_t> next_steps() const {
    std::vector<std::size_t> steps{status_.started};
    while (steps.back() + 1 < batch_.steps.size() &&
           slot_number(steps.back() + 1) > slot_number(steps.back()))
      steps.push_back(steps.back() + 1);
    return steps;
  }

  void launch(StepSpec step, const Slot& slot, const Path& folder) {
    step.folder = folder;
    for (Phase& phase : step.phases) overlay(phase.variables, inherited_);
    place_attempt(step, batch_.tuning, tuning_, slot, folder_);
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

  /// Has the attempt's service up on its slot, and no other. False if the batch must end instead.
  bool serve(std::size_t step) {
    StepSpec& attempt = batch_.steps[step];
    Path& service = services_[slot_number(step)];
    const std::string id = attempt.service.filename();
    if (!id.empty()) attempt.service = folder_ / service_folder_name(id);
    if (!service.empty() && (service != attempt.service || !is_service_due(launcher_->probe(service))))
      stop_service(service);
    if (service == attempt.service) return true;
    if (!wait_out([&] { return gpus_obstacle(); })) return false;
    service = attempt.service;
    // One that starts again goes on with the same log.
    for (const char* name : {kStepLockFile, kStepExitFile, kStepSettledFile, kServiceUsedFile})
      unlink((service / name).c_str());
    launch(batch_.services.at(id), slot_of(step), service);
    if (const auto started = await(service, true).lingering) tuning_.gpus.own_steps.push_back(*started);
    return true;
  }

  void stop_service(Path& service) {
    if (service.empty()) return;
    std::erase(tuning_.gpus.own_steps, launcher_->probe(service).lingering);
    launcher_->stop(service);
    await(service, false);
    launcher_->end_remains(std::exchange(service, {}));
  }

  void note_fault(const std::string& fault) {
    status_.obstacle = fault;
    status_.is_host_fault = true;
  }

  /// Nothing if the batch must end instead.
  std::optional<std::string> await_load(std::size_t step) {
    publish();
    for (const Stopwatch waited; !is_stopping_ && waited.elapsed() < kLongestObstacle;
         wait_for({}, kSignalLag)) {
      // An NFS client looks at a folder afresh when it is opened.
      if (is_listed(list_folder(folder_), load_file_name(step)))
        return read_file(folder_ / load_file_name(step));
    }
    status_.obstacle = "the submit host did not send the next load";
    return std::nullopt;
  }

  /// Gives the probes their loads, and leaves out those that are not needed. Nothing if the batch must end.
  std::optional<std::vector<std::size_t>> needed_among(const std::vector<std::size_t>& turn) {
    std::vector<std::size_t> needed;
    for (const std::size_t step : turn) {
      if (batch_.load_variables.contains(step)) {
        const std::optional<std::string> load = await_load(step);
        if (!load) return std::nullopt;
        if (load->empty()) continue;
        for (Phase& phase : batch_.steps[step].phases)
          phase.variables[batch_.load_variables.at(step)] = *load;
      }
      needed.push_back(step);
    }
    return needed;
  }

  /// False if the batch must end instead.
  bool make_ready_for(const std::vector<std::size_t>& steps) {
    if (steps.empty()) return true;
    if (!std::all_of(steps.begin(), steps.end(), [&](std::size_t step) { return serve(step); }) ||
        !wait_out([&] { return gpus_obstacle(); }))
      return false;
    if (const StringMap faults = events_.take(tuning_.gpus).faults; !faults.empty()) {
      note_fault(faults.begin()->second);
      return false;
    }
    return true;
  }

  /// An empty record stands for a step that was not needed.
  std::optional<ExitRecord> await_record(std::size_t step, bool is_needed) {
    const Path folder = folder_ / std::to_string(step);
    if (!is_needed) {
      make_directories(folder, 0700);
      write_file(folder / kStepExitFile, dump_json(ExitRecord()));
      return ExitRecord();
    }
    std::optional<ExitRecord> record = await(folder, false).record;
    if (record && record->is_service_spent) stop_service(services_[slot_number(step)]);
    return record;
  }

  /// Whether more may follow.
  bool run_together(const std::vector<std::size_t>& turn) {
    const std::optional<std::vector<std::size_t>> steps = needed_among(turn);
    if (!steps || !make_ready_for(*steps)) return false;
    status_.started += turn.size();
    publish();
    was_resumed_ = false;
    for (const std::size_t step : *steps)
      launch(batch_.steps[step], slot_of(step), folder_ / std::to_string(step));
    std::vector<std::optional<ExitRecord>> records;
    records.reserve(turn.size());
    for (const std::size_t step : turn)
      records.push_back(await_record(step, std::ranges::count(*steps, step) > 0));
    if (!is_stopping_ && !steps->empty()) wait_for({}, kSignalLag);
    bool may_go_on = true;
    for (const std::optional<ExitRecord>& record : records) {
      if (is_stopping_ || !record || record->ending == Ending::kStopped) return false;
      if (was_resumed_) status_.suspended.push_back(status_.finished);
      if (!batch_.slots.empty())
        status_.slots.emplace_back(slot_of(status_.finished).gpus.devices(), busy_during(*record, records));
      ++status_.finished;
      if (!record->gpu_fault.empty()) note_fault(record->gpu_fault);
      may_go_on &= record->survivors.empty() && record->gpu_fault.empty();
    }
    return may_go_on;
  }

  /// They all started together.
  static double busy_during(const ExitRecord& own, const std::vector<std::optional<ExitRecord>>& all) {
    const Seconds length = own.wall_time.value_or(Seconds(0));
    if (length == Seconds(0)) return 1;
    double busy = 0;
    for (const auto& other : all)
      busy += other && other->wall_time < length ? other->wall_time.value_or(Seconds(0)) / length : 1;
    return std::round(100 * busy) / 100;
  }

  Path folder_;
  Batch batch_;
  Fd signals_ = watch_slurms_signals();
  Variables inherited_ = slurm_variables();
  std::unique_ptr<Launcher> launcher_ = make_local_launcher(own_program("sweepd-supervisor"));
  CardEvents events_{batch_.tuning.host};
  Tuning tuning_;
  NodeStatus status_;
  std::map<std::size_t, Path> services_;  ///< By slot: the folder of the one that is up.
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
