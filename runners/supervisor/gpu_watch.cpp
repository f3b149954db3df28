#include "runners/supervisor/gpu_watch.hpp"

#include <cmath>

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "runners/local/processes.hpp"
#include "runners/supervisor/shared_stream.hpp"

namespace sweepd {

GpuWatch::GpuWatch(const WatchSpec& spec, std::uint64_t mark, Validity& validity)
    : spec_(spec),
      validity_(validity),
      backend_(gpu_backend(spec.host)),
      marks_(spec.gpus.own_marks),
      kernel_log_(try_open_file(spec.host.kernel_log, O_RDONLY | O_NONBLOCK)),
      meter_(*backend_, spec.gpus),
      pid_at_start_(newest_pid()) {
  lseek(kernel_log_.get(), 0, SEEK_END);
  marks_.push_back(mark);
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
    fault_ = formatted("GPU {} has a new uncorrected ECC error", gpu->index);
  if (spec_.interval <= Seconds::zero()) return;
  series_[gpu->index].add(sample);
  meter_.take(gpu->index, sample);
}

std::string GpuWatch::read_kernel_log() {
  std::string text;
  // The kernel gives one message a call, and EPIPE once for those that it has dropped.
  std::array<char, 8 * kKiB> buffer;
  for (ssize_t count = 0;
       text.size() < 16 * kMiB && ((count = read(kernel_log_.get(), buffer.data(), buffer.size())) > 0 ||
                                   (count < 0 && errno == EPIPE));)
    text.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  std::string complaint;
  for (const std::string& line : split(text, '\n')) {
    const std::optional<CardEvent> event = backend_->event_in(line);
    if (!event || event->blame == CardEvent::Blame::kNobody) continue;
    std::string& first = event->blame == CardEvent::Blame::kHost ? fault_ : complaint;
    for (const ChosenGpu& gpu : spec_.gpus.gpus) {
      if (gpu.bus == event->bus && first.empty())
        first = formatted("GPU {} reported {}", gpu.index, event->text);
    }
  }
  return complaint;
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

std::string GpuWatch::finish(bool last_look, ExitRecord& record) {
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
  std::string complaint = read_kernel_log();
  std::tie(record.gpu_costs, record.gpu_fault) = std::pair(meter_.costs(), fault_);
  return complaint;
}

}  // namespace sweepd
