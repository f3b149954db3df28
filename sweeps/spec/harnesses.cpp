#include "sweeps/spec/harnesses.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

std::string as_pattern(const std::string& name) {
  std::string pattern;
  for (const char c : name) {
    if (contains(R"(\.+*?()|[]{}^$)", {&c, 1})) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace

std::string google_benchmark_file(int program) { return formatted("google-benchmark-{}.json", program); }

const std::vector<HarnessMark>& harness_marks() {
  static const std::vector<HarnessMark> marks{
      {"CPU   Iterations",
       "Google Benchmark ran, but wrote its results elsewhere; remove --benchmark_out, or point it into "
       "$SWEEP_OUTPUT",
       " --benchmark_out="},
      {"Failed to match any benchmarks", "Google Benchmark's filter matches no benchmark; correct it"},
      {"Outliers: 1 Standard Deviation",
       "pytest-benchmark ran in a Python that sweepd could not reach; add "
       "--benchmark-json=$SWEEP_OUTPUT/r.json"},
      {"(enabled, mode: ",
       "pytest-codspeed ran, but saved nothing where sweepd looks; pass CODSPEED_PROFILE_FOLDER on to it",
       " --codspeed "},
      {"Discovering benchmarks",
       "asv ran, but gave no results; check that -b matches a benchmark, and that asv is in the project's "
       "environment"},
      {"Gnuplot not found",
       "criterion printed no time; name another harness's times with 'extract', or check its filter, and "
       "leave out --quiet, --test and "
       "--output-format",
       " cargo bench "},
      {" ns/iter (+/- ",
       "sweepd does not read libtest's times; name them with 'extract', or use criterion's own output"},
      {"goarch: ", "sweepd does not read the times of Go's benchmarks; name them with 'extract'"},
      {"err% |", "sweepd does not read nanobench's times; name them with 'extract'"},
      {"Time (mean ", "hyperfine ran, but saved nothing; add --export-json $SWEEP_OUTPUT/r.json",
       " hyperfine "},
      {"Mean +- std dev:", "pyperf ran, but saved nothing; add -o $SWEEP_OUTPUT/r.json", " pyperf "},
      {" loops, best of ", "sweepd does not read timeit's times; name them with 'extract'", " -m timeit "},
      {"# JMH version", "sweepd does not read JMH's times; name them with 'extract'"},
      {"iterations    est", "sweepd does not read Catch2's times; name them with 'extract'"},
      {"Timer precision: ", "sweepd does not read divan's times; name them with 'extract'"}};
  return marks;
}

const char* problem_of_harness_in(const Strings& words) {
  const std::string command = " " + join(words, " ") + " ";
  for (const HarnessMark& mark : harness_marks()) {
    if (mark.command != nullptr && contains(command, mark.command)) return mark.problem;
  }
  return nullptr;
}

Variables harness_variables(const Path& output, const Path& temp) {
  return {{"SWEEPD_PYTEST_OUTPUT", output},
          {"SWEEPD_ASV_OUTPUT", output},
          {"CODSPEED_PROFILE_FOLDER", output},
          {"BENCHMARK_OUT", temp / kGoogleBenchmarkPipe},
          {"BENCHMARK_OUT_FORMAT", "json"}};
}

Variables harness_filters(const Strings& benchmarks) {
  // sweepd has put such a sign in place of a path or a date, so the harness would not know the name.
  const auto is_altered = [](const std::string& name) { return contains_any(name, {"$", "*", "\n"}); };
  // The kernel limits the length of a variable.
  constexpr std::size_t kMostNamed = 200;
  if (benchmarks.empty() || benchmarks.size() > kMostNamed || std::ranges::any_of(benchmarks, is_altered))
    return {};
  Strings patterns;
  for (const std::string& name : benchmarks) patterns.push_back(as_pattern(name));
  return {{"SWEEPD_BENCHMARKS", join(benchmarks, "\n")},
          {"BENCHMARK_FILTER", "^(" + join(patterns, "|") + ")$"}};
}

}  // namespace sweepd
