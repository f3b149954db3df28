#include "runners/supervisor/step_cards.hpp"

#include <algorithm>
#include <thread>

#include "base/clock.hpp"
#include "runners/gpu/gpu_choice.hpp"
#include "runners/host/validity.hpp"

namespace sweepd {
namespace {

/// Leaves out the cards that are gone.
void renumber(GpuChoice& choice, const CardList& list) {
  std::erase_if(choice.gpus, [&](const ChosenGpu& gpu) { return list.find(gpu.uuid) == nullptr; });
  for (ChosenGpu& gpu : choice.gpus) gpu.index = list.find(gpu.uuid)->index;
}

/// For a host where CUDA may count otherwise than the tools. It holds only numbers that CUDA has confirmed.
std::map<std::string, int> confirmed_numbers(const GpuBackend& backend, const CardList& list,
                                             const GpuChoice& choice) {
  std::map<std::string, int> in_bus_order = numbers_in_bus_order(list);
  const auto seen = backend.cards_seen_with({{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}});
  if (!seen) return in_bus_order;  // No program here can take a card by its number.
  std::map<std::string, int> numbers;
  for (int number = 0; const std::string& uuid : *seen) numbers.emplace(uuid, number++);
  const Strings wanted = choice.uuids();
  if (seen->empty() ||
      std::ranges::all_of(wanted, [&](const std::string& uuid) { return numbers.contains(uuid); }))
    return numbers;
  // While it sees a MIG device, CUDA shows no whole card unless it is asked for one.
  if (backend.cards_seen_with(device_variables(choice.gpus, in_bus_order)) == wanted) return in_bus_order;
  return {};
}

}  // namespace

StepCards::StepCards(const WatchSpec& spec) : spec_(spec) {
  if (!spec.gpus.gpus.empty()) events_.emplace(spec.host);
}

void StepCards::locate() {
  if (spec_.gpus.gpus.empty() || is_located_) return;
  variables_.clear();
  const std::unique_ptr<GpuBackend> backend = gpu_backend(spec_.host);
  const CardList list = backend->list();
  for (const ChosenGpu& gpu : spec_.gpus.gpus) {
    if (list.find(gpu.uuid) == nullptr)
      throw GpuFault(formatted("GPU {} does not answer{}", gpu.index,
                               list.lost.empty() ? "" : ": " + list.lost.front()));
  }
  renumber(spec_.gpus, list);
  renumber(spec_.all_gpus, list);
  const bool must_ask =
      !is_numbering_plain(list) && !std::ranges::all_of(spec_.gpus.gpus, &ChosenGpu::is_partition);
  variables_ = device_variables(
      spec_.gpus.gpus, must_ask ? confirmed_numbers(*backend, list, spec_.gpus) : numbers_in_bus_order(list));
  is_located_ = true;
}

Phase StepCards::given_to(Phase phase) const {
  overlay(phase.variables, variables_);
  overlay(phase.fixed_variables, variables_);
  return phase;
}

std::string StepCards::take_reports(ExitRecord& record) {
  if (!events_) return "";
  const CardReports reports = events_->take(spec_.gpus);
  if (record.gpu_fault.empty() && !reports.faults.empty()) record.gpu_fault = reports.faults.begin()->second;
  record.faulty_cards.insert(reports.faults.begin(), reports.faults.end());
  return reports.complaint;
}

void StepCards::settle(const std::vector<GpuProcess>& suspects, ExitRecord& record) const {
  /// How long the driver may go on listing a process that has ended.
  constexpr Seconds kLingering{3};
  if (suspects.empty() || !spec_.gpus.own_steps.empty() || spec_.gpus.is_shared) return;
  Validity validity;
  try {
    std::vector<GpuProcess> left;
    for (const Stopwatch waited; waited.elapsed() < kLingering;
         std::this_thread::sleep_for(kLingering / 10)) {
      left = gpu_backend(spec_.host)->processes(spec_.gpus.uuids());
      std::erase_if(left, [&](const GpuProcess& process) {
        return std::ranges::count(suspects, process.pid, &GpuProcess::pid) == 0;
      });
      if (left.empty()) return;
    }
    for (const GpuProcess& process : left)
      validity.take_foreign_process(*spec_.gpus.find(process.gpu), process);
  } catch (const Error& error) {
    validity.take_blindness(error.what());
  }
  append(record.disturbances, validity.disturbances());
}

}  // namespace sweepd
