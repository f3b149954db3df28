#pragma once

#include "base/types.hpp"

namespace sweepd {

/// Seconds since 1970.
double unix_time();

/// "2026-01-31T12:00:00Z"
std::string iso_time(double unix_seconds);

/// The clock that stamps files, in nanoseconds. It lags the real one by up to a timer tick.
std::int64_t file_clock_ns();

/// Returns once every file changed so far has a stamp earlier than file_clock_ns().
void wait_for_file_clock_tick();

class Stopwatch {
 public:
  [[nodiscard]] Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A timeout for poll(): rounded up, never negative, at most an hour.
int poll_milliseconds(Seconds left);

}  // namespace sweepd
