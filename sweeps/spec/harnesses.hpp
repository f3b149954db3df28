// For a job with `harnesses: true`, as that of `ab` is.
#pragma once

#include <vector>

#include "base/types.hpp"

namespace sweepd {

/// In a task's output: why a harness that ran gave no figures.
constexpr const char* kHarnessProblemFile = ".harness-problem";
/// Likewise, for one that the command was expected to start. The other wins.
constexpr const char* kExpectedHarnessFile = ".harness-expected";
/// In its temporary folder: the pipe into which each Google Benchmark program writes its results.
constexpr const char* kGoogleBenchmarkPipe = "google-benchmark.pipe";

/// In its output: the results of the Nth such program, from 1.
std::string google_benchmark_file(int program);

/// What a harness prints, and what to say if it then gives no figures. Each runs for a fixed time, so its
/// wall time says nothing.
struct HarnessMark {
  const char* text;
  const char* problem;
  const char* command = nullptr;  ///< What a command that starts it has in it.
};
const std::vector<HarnessMark>& harness_marks();

/// The same for a harness that the words of a command start. Null if they are not known to.
const char* problem_of_harness_in(const Strings& words);

/// They point the harnesses at a task's folders.
Variables harness_variables(const Path& output, const Path& temp);
/// They keep the harnesses to these benchmarks, by their full names. None for an empty list.
Variables harness_filters(const Strings& benchmarks);

}  // namespace sweepd
