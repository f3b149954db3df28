#include "base/clock.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <thread>

namespace sweepd {
namespace {

std::int64_t read_clock_ns(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace

double unix_time() { return static_cast<double>(read_clock_ns(CLOCK_REALTIME)) / 1e9; }

std::string iso_time(double unix_seconds) {
  const auto whole = static_cast<std::time_t>(unix_seconds);
  std::tm parts{};
  gmtime_r(&whole, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

std::int64_t file_clock_ns() { return read_clock_ns(CLOCK_REALTIME_COARSE); }

void wait_for_file_clock_tick() {
  const std::int64_t now = read_clock_ns(CLOCK_REALTIME);
  // Bounded, in case the clock is set back meanwhile.
  for (int waited = 0; waited < 50 && file_clock_ns() <= now; ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

int poll_milliseconds(Seconds left) {
  return static_cast<int>(std::ceil(std::clamp(left.count(), 0.0, 3600.0) * 1000));
}

}  // namespace sweepd
