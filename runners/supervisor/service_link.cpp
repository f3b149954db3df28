#include "runners/supervisor/service_link.hpp"

#include <fcntl.h>
#include <poll.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "results/extract/lines.hpp"
#include "runners/local/processes.hpp"
#include "runners/step_log.hpp"
#include "runners/supervisor/ports.hpp"

namespace sweepd {

ServiceLink::ServiceLink(Path folder)
    : folder_(std::move(folder)),
      start_(read_json_file(folder_ / kStepLockFile).value_or(Json::object()).get<StartRecord>()),
      record_(read_json_file(folder_ / kStepExitFile).value_or(Json::object()).get<ExitRecord>()),
      supervisor_(start_.supervisor.pid),
      was_used_before_(is_present(folder_ / kServiceUsedFile)) {
  if (!is_running(start_.supervisor)) supervisor_ = {};
  try_open_file(folder_ / kServiceUsedFile, O_WRONLY | O_CREAT, 0600);
}

bool ServiceLink::is_gone() const {
  pollfd ended{supervisor_.fd(), POLLIN, 0};
  return !supervisor_ || poll(&ended, 1, 0) > 0;
}

bool ServiceLink::has_stopped_listening() {
  if (record_.was_listening && closed_looks_ < 2 && since_look_.elapsed() >= kBetweenLooks) {
    since_look_ = {};
    closed_looks_ = is_listened_on(record_.port) ? 0 : closed_looks_ + 1;
  }
  return closed_looks_ == 2;
}

std::string ServiceLink::log_end() const { return log_tail(folder_, 4 * kKiB); }

std::string ServiceLink::failure() const {
  constexpr std::size_t kLinesShown = 3;
  std::string cause = record_.reason;
  if (const auto settled = read_file_if_present(folder_ / kStepSettledFile))
    cause = "service: it died: " + *settled;
  if (cause.empty() && is_gone()) cause = "service: its supervisor was killed";
  if (cause.empty() && record_.was_listening && (closed_looks_ == 2 || !is_listened_on(record_.port)))
    cause = "service: it no longer listens on its port";
  if (cause.empty()) return "";
  Strings lines = split(plain_text(log_end()), '\n');
  for (std::string& line : lines) line = one_line(trim(line), 200);
  std::erase(lines, "");
  lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), kLinesShown)));
  return cause + (lines.empty() ? "; its log is empty" : "; its log ends: " + join(lines, " | "));
}

Seconds ServiceLink::cpu_time() const {
  if (is_gone()) return Seconds(0);
  std::vector<ProcessId> processes = descendants_of(start_.supervisor.pid);
  processes.push_back(start_.supervisor);
  return total_cpu_time(processes, Seconds(0), start_.cgroup);
}

}  // namespace sweepd
