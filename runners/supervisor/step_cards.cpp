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
  std::map<std::string, int> numbers;
  if (!is_numbering_plain(list) && !std::ranges::all_of(spec_.gpus.gpus, &ChosenGpu::is_partition))
    numbers = backend->numbers_for_programs();
  if (numbers.empty()) numbers = numbers_in_bus_order(list);
  variables_ = device_variables(spec_.gpus.gpus, numbers);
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
