#include "runners/host/timing_noise.hpp"

#include <numeric>

#include "base/clock.hpp"
#include "base/format.hpp"
#include "runners/host/container.hpp"
#include "runners/host/placement.hpp"

namespace sweepd {
namespace {

double time_fixed_work() {
  const Stopwatch clock;
  volatile std::uint64_t state = 1;
  for (int step = 0; step < 2'000'000; ++step) state = state * 6364136223846793005U + 1;
  return clock.elapsed().count();
}

}  // namespace

Finding measure_timing_noise(const CpuList& cpus) {
  constexpr double kQuietPercent = 2;
  if (!cpus.empty()) take_placement({.cpus = {*cpus.begin()}});
  for (const Stopwatch warming; warming.elapsed() < Seconds(0.1);) time_fixed_work();
  std::vector<double> times;
  for (const Stopwatch clock; clock.elapsed() < Seconds(0.4) || times.size() < 20;)
    times.push_back(time_fixed_work());
  std::sort(times.begin(), times.end());
  const double spread =
      100 * (times[times.size() * 9 / 10] - times[times.size() / 10]) / times[times.size() / 2];
  return finding_that(
      spread <= kQuietPercent, "noise",
      formatted("the middle 80% of {} timings of one loop spread over {:.1f}%", times.size(), spread),
      Health::kWarning,
      is_in_container() ? "use more rounds, or a container with CPUs of its own"
                        : "stop other work on the host, mend the CPU findings, or use more rounds");
}

}  // namespace sweepd
