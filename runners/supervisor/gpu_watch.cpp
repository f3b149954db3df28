#include "runners/supervisor/gpu_watch.hpp"

#include <cmath>

#include <unistd.h>

#include "base/error.hpp"
#include "base/units.hpp"
#include "runners/gpu/process_owner.hpp"
#include "runners/local/processes.hpp"
#include "runners/supervisor/shared_stream.hpp"

namespace sweepd {

GpuWatch::GpuWatch(const WatchSpec& spec, std::uint64_t mark, Validity& validity)
    : spec_(spec),
      validity_(validity),
      backend_(gpu_backend(spec.host)),
      own_(spec.gpus),
      meter_(*backend_, spec.gpus),
      pid_at_start_(newest_pid()) {
  count_as_own({mark, getpid()});
  if (spec.interval <= Seconds::zero()) return;
  try {
    stream_ = spec.feed.empty() ? backend_->watch(spec.gpus, spec.interval, mark)
                                : share_stream(*backend_, spec, mark);
  } catch (const Error& error) {
    validity_.take_blindness(error.what());
  }
}

void GpuWatch::serve() {
  if (!stream_) return;
  const GpuStream::News news = stream_->take();
  for (const GpuReading& reading : news.readings) take_reading(reading);
  for (const GpuProcess& process : news.processes) take_process(process);
  if (!news.end.empty()) validity_.take_blindness(news.end);
}

void GpuWatch::require_recent_reading() {
  if (stream_ && since_reading_.elapsed() > spec_.interval + spec_.host.nvidia_smi_timeout)
    validity_.take_blindness(backend_->tool() + " gave no reading for " +
                             format_elapsed(since_reading_.elapsed()));
  since_reading_ = {};
}

void GpuWatch::take_reading(const GpuReading& reading) {
  const ChosenGpu* gpu = spec_.gpus.find(reading.uuid);
  if (gpu == nullptr) return;
  require_recent_reading();
  if (!reading.fault.empty()) validity_.take_blindness(reading.fault);
  GpuSample sample = reading.sample;
  sample.time = std::round(clock_.elapsed().count() * 100) / 100;
  validity_.take_sample(*gpu, sample);
  if (reading.memory_errors > gpu->memory_errors)
    faults_[gpu->uuid] = formatted("GPU {} has a new uncorrected ECC error", gpu->index);
  if (spec_.interval <= Seconds::zero()) return;
  series_[gpu->index].add(sample);
  meter_.take(gpu->index, sample);
}

/// Only one that was born during the job can have been the job's.
bool GpuWatch::has_just_ended(pid_t pid) const {
  const pid_t newest = newest_pid();
  const bool is_young =
      newest >= pid_at_start_ ? pid > pid_at_start_ && pid <= newest : pid > pid_at_start_ || pid <= newest;
  return is_young && !inspect_process(pid);
}

void GpuWatch::take_process(const GpuProcess& process) {
  const ChosenGpu* gpu = spec_.gpus.find(process.gpu);
  if (gpu == nullptr || !judged_.insert(process.pid).second) return;
  const Owner owner = owner_of(process, own_, spec_.host);
  if (owner == Owner::kNobody) are_owners_unchecked_ = true;
  if (owner != Owner::kStranger && owner != Owner::kUnknown) return;
  if (has_just_ended(process.pid)) {
    suspects_.push_back(process);
  } else if (owner == Owner::kUnknown) {
    suspects_.push_back(process);
    are_owners_unchecked_ = true;
  } else {
    validity_.take_foreign_process(*gpu, process);
  }
}

std::vector<GpuProcess> GpuWatch::finish(bool last_look, ExitRecord& record) {
  serve();
  if (last_look) meter_.stop();
  require_recent_reading();
  stream_.reset();
  try {
    if (last_look) {
      const Fd turn = await_turn_to_look(spec_);
      for (const GpuReading& reading : backend_->sample(spec_.gpus)) take_reading(reading);
      for (const GpuProcess& process : backend_->processes(spec_.gpus.uuids())) take_process(process);
    }
  } catch (const Error& error) {
    validity_.take_blindness(error.what());
  }
  for (const auto& [index, series] : series_) record.telemetry.gpus[std::to_string(index)] = series.samples();
  record.gpu_costs = meter_.costs();
  if (record.gpu_fault.empty() && !faults_.empty()) record.gpu_fault = faults_.begin()->second;
  record.faulty_cards.insert(faults_.begin(), faults_.end());
  if (are_owners_unchecked_) record.host_notes.emplace_back(kOwnersUnchecked);
  return suspects_;
}

}  // namespace sweepd
