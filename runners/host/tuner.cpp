#include "runners/host/tuner.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "runners/gpu/card_events.hpp"
#include "runners/gpu/gpu_choice.hpp"
#include "runners/host/cpu_tuning.hpp"
#include "runners/host/host_fingerprint.hpp"
#include "runners/host/kernel_files.hpp"
#include "runners/host/tuning_journal.hpp"

namespace sweepd {
namespace {

Hardware hardware_for(const TuneRequest& request, const GpuBackend& backend, const GpuChoice& gpus,
                      const Placement& placement) {
  CpuList cpus = placement.cpus.empty() ? original_affinity() : placement.cpus;
  if (!request.allowed_cpus.empty()) cpus = without(cpus, without(cpus, request.allowed_cpus));
  // A sibling that 'smt: false' has just taken offline.
  if (const CpuList online = online_cpus(request.host); !online.empty())
    cpus = without(cpus, without(cpus, online));
  return {gpus, gpus.gpus.empty() ? std::map<int, CardPlace>() : backend.places(),
          cores_of(request.host, cpus), placement};
}

/// Slots can do without some cards, while the widest can still be formed as it was.
std::optional<std::size_t> cards_that_suffice(const TuneRequest& request) {
  if (request.slot_sizes.empty()) return std::nullopt;
  if (request.slot_sizes.contains(kAllGpus) && !request.earlier_gpus.empty()) return std::nullopt;
  return static_cast<std::size_t>(std::max(1, *request.slot_sizes.rbegin()));
}

GpuWish wish_of(const TuneRequest& request) {
  return {request.machine.gpus, request.allowed_gpus,        request.visible_gpus,
          request.earlier_gpus, cards_that_suffice(request), is_in_container(request.host.procfs)};
}

class Tuner {
 public:
  explicit Tuner(const TuneRequest& request)
      : request_(request),
        host_(request.host),
        wanted_(request.machine),
        journal_(request.journal, request.host),
        backend_(gpu_backend(request.host)) {}

  Tuning run() {
    // First, so that a run that waits for a GPU leaves the rest of the host alone.
    apply("gpus", !wanted_.gpus.empty(), [&] { choose(); });
    if (!tuning_.gpus.gpus.empty()) look_for_obstacles();
    if (tuning_.obstacle) return tuning_;
    apply("smt", wanted_.smt.has_value(), [&] { tune_smt(journal_, host_, *wanted_.smt); });
    place();
    if (!request_.slot_sizes.empty() && tuning_.refusal.empty()) divide();
    tune_cpu_speed();
    tune_gpus();
    if (!tuning_.refusal.empty()) return tuning_;
    if (!tuning_.gpus.gpus.empty()) say_what_is_unchecked();
    warn_of_joined_partitions();
    tuning_.quota = find_cpu_quota(host_);
    tuning_.fingerprint = take_fingerprint(host_, tuning_.placement, tuning_.gpus);
    return tuning_;
  }

 private:
  /// A setting takes effect whole, or not at all.
  void apply(const std::string& key, bool is_wanted, const std::function<void()>& action) {
    if (!is_wanted || !tuning_.refusal.empty()) return;
    const std::size_t before = journal_.size();
    try {
      action();
    } catch (const GpuFault&) {
      throw;
    } catch (const Error& error) {
      journal_.undo(before);
      if (is_listed(wanted_.optional, key))
        return tuning_.warnings.push_back(
            formatted("going on without the optional machine.{}: {}", key, error.what()));
      const std::string cause = error.what();
      tuning_.refusal = formatted("cannot apply machine.{}: {}{} Correct it, or list it in machine.optional",
                                  key, cause, cause.ends_with('.') ? "" : ".");
    }
  }

  void choose() {
    if (const std::string absence = backend_->why_absent(); !absence.empty())
      throw Error(Fault::kFailure, absence);
    try {
      const CardList list = backend_->list();
      GpuChoice choice{.gpus = choose_gpus(list, wish_of(request_)), .own_steps = request_.own_steps};
      choice.sample_fields = backend_->sample_fields(choice.uuids());
      tuning_.gpus = choice;
      for (const std::string& complaint : list.lost)
        tuning_.warnings.push_back("going on without a card: " + complaint);
      for (const GpuReading& card : backend_->sample(tuning_.gpus)) {
        for (ChosenGpu& gpu : tuning_.gpus.gpus)
          gpu.memory_errors = gpu.uuid == card.uuid ? card.memory_errors : gpu.memory_errors;
        if (!card.has_reasons)
          tuning_.warnings.push_back(
              formatted("GPU {} reports no throttle reasons, so a slowdown can go unmarked",
                        tuning_.gpus.find(card.uuid)->index));
      }
    } catch (const DriverNotFound& fault) {
      fail(Fault::kFailure, "{}; {}", fault.what(), DriverNotFound::kRemedy);
    } catch (const GpuFault& fault) {
      // So it is where the tools are installed and no card is.
      const bool may_lack_one = is_listed(wanted_.optional, "gpus") || lacks_nvidia_card(host_);
      if (!may_lack_one || !backend_->is_lack_of_driver(fault)) throw;
      fail(Fault::kFailure, "this host has no GPU that works: {}", fault.what());
    }
  }

  void look_for_obstacles() {
    const auto obstacles = obstacles_by_card(host_, tuning_.gpus);
    if (request_.slot_sizes.empty() || obstacles.size() == tuning_.gpus.uuids().size()) {
      tuning_.obstacle = gravest_of(obstacles);
    } else if (wanted_.gpu_persistence || wanted_.gpu_clocks.any() || wanted_.gpu_power_limit) {
      tuning_.untuned = obstacles;
    }
  }

  void say_what_is_unchecked() {
    if (is_in_container(host_.procfs)) tuning_.warnings.emplace_back(kOwnersUnchecked);
    if (!CardEvents(host_).is_readable())
      tuning_.warnings.push_back(formatted("not checked: the GPUs' Xid errors, as sweepd may not read {}",
                                           host_.kernel_log.string()));
  }

  void warn_of_joined_partitions() {
    const auto joins_one = [](const GpuChoice& choice) {
      return choice.gpus.size() > 1 && std::ranges::any_of(choice.gpus, &ChosenGpu::is_partition);
    };
    if (tuning_.slots.empty() ? joins_one(tuning_.gpus)
                              : std::ranges::any_of(tuning_.slots, joins_one, &Slot::gpus))
      tuning_.warnings.emplace_back(
          "a task gets a MIG device together with other devices, and CUDA may show it only one; name one in "
          "machine.gpus, or set gpus_per_task: 1");
  }

  void divide() try {
    tuning_.slots = divide_into_slots(hardware_for(request_, *backend_, tuning_.gpus, tuning_.placement),
                                      request_.slot_sizes, tuning_.warnings);
    for (Slot& slot : tuning_.slots) {
      // A node may have no memory, or lie outside our cpuset.
      if (!placement_problem({.memory_node = slot.placement.memory_node}).empty())
        slot.placement.memory_node.reset();
    }
  } catch (const GpuFault&) {
    throw;
  } catch (const Error& error) {
    tuning_.refusal = error.what();
  }

  void require_usable(const CpuList& cpus) const {
    if (!request_.allowed_cpus.empty() && !without(cpus, request_.allowed_cpus).empty())
      fail(Fault::kFailure, "this host allows only the CPUs {}", format_cpu_list(request_.allowed_cpus));
    if (placement_problem({.cpus = cpus}).empty()) return;
    fail(Fault::kFailure, "not all of the CPUs {} are online and within sweepd's cpuset; it runs on {}",
         format_cpu_list(cpus), format_cpu_list(original_affinity()));
  }

  static void require_placement(const Placement& placement) {
    if (const std::string problem = placement_problem(placement); !problem.empty())
      fail(Fault::kFailure, "the kernel refuses it ({})", problem);
  }

  void place() {
    Placement& placement = tuning_.placement;
    apply("cpus", !wanted_.cpus.empty(), [&] {
      require_usable(wanted_.cpus);
      placement.cpus = wanted_.cpus;
    });
    apply("numa", wanted_.numa.has_value(), [&] {
      const CpuList cpus = pinned_cpus(wanted_, host_);
      if (cpus.empty()) fail(Fault::kFailure, "this host has no NUMA node {} with CPUs", *wanted_.numa);
      require_usable(cpus);
      require_placement({.memory_node = wanted_.numa});
      placement = {cpus, wanted_.numa};
    });
    apply("aslr", wanted_.aslr.has_value(), [&] {
      if (*wanted_.aslr && read_setting(host_.procfs / "sys/kernel/randomize_va_space") == "0")
        fail(Fault::kFailure, "kernel.randomize_va_space is 0 for the whole host");
      require_placement({.aslr = wanted_.aslr});
      placement.aslr = wanted_.aslr;
    });
  }

  // While turbo is off the frequency limits read lower than they are set, so they are saved with it on.
  void tune_cpu_speed() {
    const CpuList& cpus = tuning_.placement.cpus.empty() ? request_.allowed_cpus : tuning_.placement.cpus;
    apply("turbo", wanted_.turbo == true, [&] { tune_turbo(journal_, host_, true); });
    apply("governor", !wanted_.governor.empty(),
          [&] { tune_governor(journal_, host_, cpus, wanted_.governor); });
    apply("cpu_frequency", wanted_.cpu_frequency.has_value(),
          [&] { tune_frequency(journal_, host_, cpus, *wanted_.cpu_frequency); });
    apply("turbo", wanted_.turbo == false, [&] { tune_turbo(journal_, host_, false); });
  }

  void tune_gpus() {
    Strings cards = tuning_.gpus.uuids();
    std::erase_if(cards, [&](const std::string& uuid) { return tuning_.untuned.contains(uuid); });
    if (cards.empty()) return;
    apply("gpu_persistence", wanted_.gpu_persistence.has_value(),
          [&] { backend_->set_persistence(journal_, cards, *wanted_.gpu_persistence); });
    apply("gpu_power_limit", wanted_.gpu_power_limit.has_value(), [&] {
      const std::string warning = keep_driver_loaded(cards);
      backend_->set_power_limit(journal_, cards, *wanted_.gpu_power_limit);
      if (!warning.empty()) tuning_.warnings.push_back(warning);
    });
    apply("gpu_clocks", wanted_.gpu_clocks.any(), [&] {
      const std::string warning = keep_driver_loaded(cards);
      backend_->set_clocks(journal_, cards, wanted_.gpu_clocks);
      if (!warning.empty()) tuning_.warnings.push_back(warning);
      for (ChosenGpu& gpu : tuning_.gpus.gpus) gpu.locked = wanted_.gpu_clocks;
      for (Slot& slot : tuning_.slots) {
        for (ChosenGpu& gpu : slot.gpus.gpus) gpu.locked = wanted_.gpu_clocks;
      }
      if (wanted_.monitor <= Seconds::zero())
        tuning_.warnings.emplace_back("with the monitor off, nothing shows whether the GPU's clocks held");
    });
  }

  /// The driver forgets a card's settings when its last process ends. Returns a warning, if that may happen.
  std::string keep_driver_loaded(const Strings& cards) try {
    if (!wanted_.gpu_persistence) backend_->set_persistence(journal_, cards, true);
    return "";
  } catch (const GpuFault&) {
    throw;
  } catch (const Error& error) {
    return formatted("the GPU's clocks may not last without persistence mode: {}", error.what());
  }

  const TuneRequest& request_;
  const HostAccess& host_;
  const MachineSpec& wanted_;
  TuningJournal journal_;
  std::unique_ptr<GpuBackend> backend_;
  Tuning tuning_;
};

}  // namespace

SWEEPD_DEFINE_JSON(TuneRequest, host, journal, machine, allowed_cpus, allowed_gpus, own_steps, visible_gpus,
                   slot_sizes, earlier_gpus);
SWEEPD_DEFINE_JSON(Tuning, placement, gpus, fingerprint, warnings, refusal, obstacle, slots, untuned, quota);

Tuning tune_machine(const TuneRequest& request) {
  restore_machine(request.host, request.journal);
  return Tuner(request).run();
}

std::string kind_of_host(const TuneRequest& request) {
  const std::unique_ptr<GpuBackend> backend = gpu_backend(request.host);
  GpuChoice choice;
  try {
    GpuWish wish = wish_of(request);
    if (wish.wanted.empty()) wish.wanted = {"all"};
    if (backend->why_absent().empty()) choice.gpus = choose_gpus(backend->list(), wish);
  } catch (const GpuFault& fault) {
    if (!request.machine.gpus.empty() || !backend->is_lack_of_driver(fault)) throw;
  } catch (const Error&) {
    // It may use no card. If it needs one, it fails when the host is tuned.
  }
  return name_of_hardware(request.host, choice);
}

Strings rehearse_slots(const TuneRequest& request) {
  const std::unique_ptr<GpuBackend> backend = gpu_backend(request.host);
  Strings warnings;
  Hardware hardware;
  try {
    const GpuChoice gpus{.gpus = choose_gpus(backend->list(), wish_of(request))};
    hardware = hardware_for(request, *backend, gpus, {pinned_cpus(request.machine, request.host)});
  } catch (const Error& error) {
    return {formatted("the slots cannot be planned just now: {}", error.what())};
  }
  divide_into_slots(hardware, request.slot_sizes, warnings);
  return warnings;
}

void place_attempt(StepSpec& attempt, const TuneRequest& request, const Tuning& tuning, const Slot& slot,
                   const Path& folder) {
  constexpr int kTorchPort = 29500;
  attempt.placement = slot.placement;
  attempt.slot = slot.number();
  attempt.watch = {
      request.host, slot.gpus, request.machine.monitor, slot.shares_cpus, !tuning.placement.cpus.empty(),
      tuning.quota};
  if (slot.gpus.gpus.size() < tuning.gpus.gpus.size()) {
    attempt.watch.all_gpus = tuning.gpus;
    attempt.watch.feed = folder / "gpu-feed";
  }
  for (Phase& phase : attempt.phases) {
    // The supervisor fills it in. Where an optional GPU was not to be had it stays empty, or the job would
    // take an unwatched one.
    if (!request.machine.gpus.empty())
      phase.variables["CUDA_VISIBLE_DEVICES"] = phase.fixed_variables["CUDA_VISIBLE_DEVICES"] = "";
    if (!attempt.slot) continue;
    phase.variables["SWEEP_SLOT"] = std::to_string(*attempt.slot);
    // torch.distributed reads the first, and torchrun the second.
    for (const char* name : {"MASTER_PORT", "PET_MASTER_PORT"})
      phase.variables.emplace(name, std::to_string(kTorchPort + *attempt.slot));
  }
}

void restore_machine(const HostAccess& host, const Path& journal) try {
  TuningJournal(journal, host).undo();
} catch (const std::exception& error) {
  fail(
      Fault::kFailure,
      "cannot restore the host's settings ({}); sweepd keeps trying. To give up, delete {}, which lists them",
      error.what(), journal.string());
}

}  // namespace sweepd
