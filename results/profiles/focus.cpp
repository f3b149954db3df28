#include "results/profiles/focus.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace sweepd {
namespace {

/// Only a name that a harness looks for is surely all of the benchmark, and no function that it calls.
std::string function_of(std::string_view benchmark) {
  const std::size_t path = benchmark.find(".py::");
  if (path != std::string_view::npos) benchmark.remove_prefix(path);
  benchmark = benchmark.substr(0, benchmark.find_first_of("[(</ "));
  const std::string_view name = benchmark.substr(benchmark.find_last_of(".:") + 1);
  const bool is_harnesses = path != std::string_view::npos || name.starts_with("test_") ||
                            name.starts_with("time_") || name.starts_with("bench_") ||
                            name.starts_with("BM_");
  return is_harnesses ? std::string(name) : "";
}

bool is_frame_of(std::string_view frame, const std::string& function) {
  const std::string_view name = frame.substr(0, frame.find_first_of("(< "));
  return name.substr(name.find_last_of(".:") + 1) == function;
}

bool is_timing_loop(const std::string& frame) {
  return contains_any(frame, {"pytest_benchmark/", "pytest_codspeed/"});
}

}  // namespace

StackSorter::StackSorter(const Focus& focus)
    : has_own_process_(focus.has_own_process), function_(function_of(focus.benchmark)) {}

std::optional<std::string> StackSorter::part_of(Strings& frames) const {
  // Native code may have no frame pointers, and then its stacks have no callers to go by.
  if (has_own_process_ && !frames.empty()) {
    std::string program = frames.front();
    frames.erase(frames.begin());
    return program;
  }
  const auto own =
      std::ranges::find_if(frames, [&](const std::string& frame) { return is_frame_of(frame, function_); });
  if (function_.empty() || own == frames.end()) return std::nullopt;
  frames.erase(frames.begin(), own);
  // A test may prepare its input before it hands the harness what to time.
  return std::ranges::any_of(frames, is_timing_loop) ? kTimed : "";
}

}  // namespace sweepd
