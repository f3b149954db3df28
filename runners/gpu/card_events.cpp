#include "runners/gpu/card_events.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.hpp"

namespace sweepd {
namespace {

/// The kernel gives one message a call, and EPIPE once for those that it has dropped.
std::string read_new_messages(const Fd& log) {
  std::string text;
  std::array<char, 8 * kKiB> buffer;
  while (text.size() < 16 * kMiB) {
    const ssize_t count = read(log.get(), buffer.data(), buffer.size());
    if (count < 0 && errno == EPIPE) continue;
    if (count <= 0) break;
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return text;
}

}  // namespace

CardEvents::CardEvents(const HostAccess& host)
    : backend_(gpu_backend(host)), log_(try_open_file(host.kernel_log, O_RDONLY | O_NONBLOCK)) {
  lseek(log_.get(), 0, SEEK_END);
}

CardReports CardEvents::take(const GpuChoice& choice) {
  CardReports reports;
  for (const std::string& line : split(read_new_messages(log_), '\n')) {
    const std::optional<CardEvent> event = backend_->event_in(line);
    if (!event) continue;
    for (const ChosenGpu& gpu : choice.gpus) {
      if (gpu.bus != event->bus) continue;
      const std::string text = formatted("GPU {} reported {}", gpu.index, event->text);
      if (event->blame == CardEvent::Blame::kHost) reports.faults.emplace(gpu.uuid, text);
      if (event->blame == CardEvent::Blame::kJob && reports.complaint.empty()) reports.complaint = text;
    }
  }
  return reports;
}

}  // namespace sweepd
