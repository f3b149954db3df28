#include "runners/supervisor/gpu_watch.hpp"

#include <cmath>
#include "base/text.hpp"
#include "base/units.hpp"
#include "runners/processes.hpp"

namespace sweepd {

GpuWatch::GpuWatch(const WatchSpec& spec, std::uint64_t mark, Validity& validity)
    : spec_(spec),
      validity_(validity),
      smi_(spec.host),
      marks_(spec.gpus.own_marks),
      pid_at_start_(newest_pid()) {
  marks_.push_back(mark);
  if (spec.interval <= Seconds::zero()) return;
  try {
    const Strings uuids = spec.gpus.uuids();
    readings_.emplace(smi_.loop_command("gpu", spec.gpus.sample_fields, uuids, spec.interval),
                      smi_.variables(), mark);
    processes_.emplace(smi_.loop_command("compute-apps", gpu_process_fields(), uuids, spec.interval),
                       smi_.variables(), mark);
  } catch (const Error& error) {
    validity_.take_blindness(error.what());
  }
}

void GpuWatch::serve() {
  if (!readings_ || !processes_) return;
  for (const SmiRow& row : parse_smi_rows(readings_->take_lines(), spec_.gpus.sample_fields, &last_message_))
    take_reading(row);
  for (const SmiRow& row : parse_smi_rows(processes_->take_lines(), gpu_process_fields(), &last_message_))
    take_process(gpu_process_of(row));
  if (readings_->fd() < 0 || processes_->fd() < 0)
    validity_.take_blindness("nvidia-smi ended" + (last_message_.empty() ? "" : " with: " + last_message_));
}

void GpuWatch::require_recent_reading() {
  if (readings_ && since_reading_.elapsed() > spec_.interval + spec_.host.nvidia_smi_timeout)
    validity_.take_blindness("nvidia-smi gave no reading for " + format_elapsed(since_reading_.elapsed()));
  since_reading_ = {};
}

void GpuWatch::take_reading(const SmiRow& row) {
  const ChosenGpu* gpu = spec_.gpus.find(row.text("uuid"));
  if (gpu == nullptr) return;
  require_recent_reading();
  if (!row.fault().empty()) validity_.take_blindness("nvidia-smi reports " + row.fault());
  GpuSample sample = gpu_sample_of(row);
  sample.time = std::round(clock_.elapsed().count() * 100) / 100;
  validity_.take_sample(*gpu, sample);
  if (spec_.interval > Seconds::zero()) series_[gpu->index].add(sample);
}

bool GpuWatch::is_foreign(pid_t pid) {
  /// How long the driver may go on listing a process that has ended.
  constexpr Seconds kLingering{2};
  if (has_any_mark(pid, marks_)) own_.insert(pid);
  if (own_.contains(pid)) return false;
  if (inspect_process(pid)) return true;
  // It is in another namespace, or has just ended. Only one born during the job can have been the job's.
  const pid_t newest = newest_pid();
  const bool is_young =
      newest >= pid_at_start_ ? pid > pid_at_start_ && pid <= newest : pid > pid_at_start_ || pid <= newest;
  return !is_young ||
         clock_.elapsed() - unseen_since_.emplace(pid, clock_.elapsed()).first->second > kLingering;
}

void GpuWatch::take_process(const GpuProcess& process) {
  const ChosenGpu* gpu = spec_.gpus.find(process.gpu);
  if (gpu != nullptr && is_foreign(process.pid)) validity_.take_foreign_process(*gpu, process);
}

void GpuWatch::finish(bool last_look, Telemetry& telemetry) {
  serve();
  require_recent_reading();
  readings_.reset();
  processes_.reset();
  try {
    if (last_look) {
      for (const SmiRow& row : smi_.query(spec_.gpus.sample_fields, spec_.gpus.uuids())) take_reading(row);
      for (const GpuProcess& process : smi_.processes(spec_.gpus.uuids())) take_process(process);
    }
  } catch (const Error& error) {
    validity_.take_blindness(error.what());
  }
  for (const auto& [index, series] : series_) telemetry.gpus[std::to_string(index)] = series.samples();
}

}  // namespace sweepd
