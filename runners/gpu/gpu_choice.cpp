#include "runners/gpu/gpu_choice.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "runners/local/processes.hpp"

namespace sweepd {
namespace {

/// Percent. A card that drives a display is never quite at rest.
constexpr double kIdleUtilization = 5;

bool is_called(const ChosenGpu& gpu, const std::string& name) {
  return name == "all" || parse_integer(name) == gpu.index || name == gpu.uuid || name == gpu.device;
}

bool is_allowed(const ChosenGpu& gpu, const Strings& allowed) {
  return allowed.empty() || std::any_of(allowed.begin(), allowed.end(),
                                        [&](const std::string& name) { return is_called(gpu, name); });
}

/// CUDA takes the start of a UUID for all of it.
bool is_visible(const ChosenGpu& gpu, const std::optional<Strings>& visible) {
  return !visible || std::any_of(visible->begin(), visible->end(), [&](const std::string& name) {
    return is_called(gpu, name) || (name.starts_with("GPU-") && gpu.uuid.starts_with(name));
  });
}

bool is_absent(const std::string& name, const std::vector<ChosenGpu>& cards) {
  return !name.starts_with("MIG-") && std::none_of(cards.begin(), cards.end(), [&](const ChosenGpu& card) {
    return is_called(card, name);
  });
}

ChosenGpu find_gpu(const GpuBackend& backend, const std::vector<ChosenGpu>& cards, const std::string& name) {
  const bool is_mig = name.starts_with("MIG-");
  const std::string card_name = is_mig ? value_or(backend.partitions(), name) : name;
  Strings present;
  for (const ChosenGpu& card : cards) {
    if (is_called(card, card_name)) return {card.index, card.uuid, is_mig ? name : card.uuid, {}, card.bus};
    present.push_back(std::to_string(card.index));
  }
  fail(Fault::kFailure, "this host has no GPU {}; its cards are {}, as 'nvidia-smi -L' shows",
       one_line(name, 80), join(present, ", "));
}

std::optional<GpuObstacle> busy_obstacle(const GpuBackend& backend, const GpuChoice& choice) {
  const std::vector<GpuReading> rows = backend.sample(choice);
  for (const GpuReading& row : rows) {
    if (!row.fault.empty())
      throw GpuFault(formatted("{} for GPU {}", row.fault, choice.find(row.uuid)->index));
  }
  Strings strangers;
  Strings served;
  for (const GpuProcess& process : backend.processes(choice.uuids())) {
    if (has_any_mark(process.pid, choice.own_marks)) {
      served.push_back(process.gpu);
    } else {
      strangers.push_back(formatted("{} on GPU {}", describe(process), choice.find(process.gpu)->index));
    }
  }
  if (!strangers.empty()) return GpuObstacle{GpuTrouble::kForeignProcess, join_some(strangers, 5)};
  for (const GpuReading& row : rows) {
    const double use = row.sample.utilization.value_or(0);
    if (use > kIdleUtilization && !is_listed(served, row.uuid))
      return GpuObstacle{GpuTrouble::kBusy, formatted("GPU {} is {:.0f}% busy, though it lists no process",
                                                      choice.find(row.uuid)->index, use)};
  }
  return std::nullopt;
}

}  // namespace

SWEEPD_DEFINE_JSON(ChosenGpu, index, uuid, device, locked, bus, memory_errors);
SWEEPD_DEFINE_JSON(GpuReading, uuid, sample, has_reasons, fault, memory_errors);
SWEEPD_DEFINE_JSON(GpuObstacle, kind, detail);
SWEEPD_DEFINE_JSON(GpuChoice, gpus, sample_fields, own_marks);

Strings GpuChoice::uuids() const {
  Strings cards;
  for (const ChosenGpu& gpu : gpus) {
    if (!is_listed(cards, gpu.uuid)) cards.push_back(gpu.uuid);
  }
  return cards;
}

std::string GpuChoice::devices() const {
  Strings names;
  for (const ChosenGpu& gpu : gpus) names.push_back(gpu.device);
  return join(names, ",");
}

const ChosenGpu* GpuChoice::find(const std::string& uuid) const {
  const auto found =
      std::find_if(gpus.begin(), gpus.end(), [&](const ChosenGpu& gpu) { return gpu.uuid == uuid; });
  return found == gpus.end() ? nullptr : &*found;
}

GpuChoice choose_gpus(const GpuBackend& backend, const Strings& wanted, const Strings& allowed,
                      const std::optional<Strings>& visible, Strings* lost) {
  const std::vector<ChosenGpu> cards = backend.list(lost);
  if (cards.empty()) fail(Fault::kFailure, "this host has no GPU: {} found no devices", backend.tool());
  GpuChoice choice;
  const bool wants_all = wanted == Strings{"all"};
  Strings named = wants_all ? Strings() : wanted;
  for (const std::string& name : wants_all ? visible.value_or(Strings()) : Strings()) {
    if (name.starts_with("MIG-")) named.push_back(name);
  }
  if (lost != nullptr && !lost->empty())
    std::erase_if(named, [&](const std::string& name) { return is_absent(name, cards); });
  if (wants_all)
    std::copy_if(cards.begin(), cards.end(), std::back_inserter(choice.gpus),
                 [&](const ChosenGpu& gpu) { return is_allowed(gpu, allowed) && is_visible(gpu, visible); });
  for (const std::string& name : named) {
    const ChosenGpu gpu = find_gpu(backend, cards, name);
    if (!is_allowed(gpu, allowed))
      fail(Fault::kFailure, "GPU {} is not allowed on this host; choose among {}", name, join(allowed, ", "));
    if (!is_visible(gpu, visible))
      fail(Fault::kFailure,
           "GPU {} is outside the submitter's CUDA_VISIBLE_DEVICES, '{}'; 'gpus: all' takes those", name,
           one_line(join(*visible, ","), 200));
    // CUDA sees no card at all if one is listed twice.
    if (std::none_of(choice.gpus.begin(), choice.gpus.end(),
                     [&](const ChosenGpu& other) { return other.device == gpu.device; }))
      choice.gpus.push_back(gpu);
  }
  if (choice.gpus.empty())
    fail(Fault::kFailure, "none of the GPUs that the host file{} allows is present",
         visible ? " and the submitter's CUDA_VISIBLE_DEVICES each" : "");
  choice.sample_fields = backend.sample_fields(choice.uuids());
  return choice;
}

std::optional<GpuObstacle> gpu_obstacle(const GpuBackend& backend, const GpuChoice& choice) try {
  return busy_obstacle(backend, choice);
} catch (const Error& error) {
  return GpuObstacle{GpuTrouble::kFault, error.what()};
}

}  // namespace sweepd
