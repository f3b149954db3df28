#include "base/error.hpp"
#include "base/files.hpp"
#include "base/shell.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/run_cli/feature.hpp"

namespace sweepd {
namespace {

constexpr const char* kStarterSweep =
    R"(# Each job runs once a round for each file in configs/, in that file's own environment.
# The other keys are in sweep-file.md, in sweepd's docs.
jobs:
  - name: bench
    run: python bench.py > "$SWEEP_OUTPUT/bench.jsonl"
    timeout: 10m
repeat: {min: 4, max: 30}  # stops once the verdicts are settled
compare: {min_effect: 10%}  # the least change that matters; lower it on a quiet host
)";

constexpr const char* kStarterBenchmark =
    R"("""Prints one result a line. pytest-benchmark's JSON works too."""

import json
import random
import timeit

numbers = random.Random(0).sample(range(1_000_000), 1_000)
# The best of many short timings is steady even on a busy host.
seconds = min(timeit.repeat(lambda: sorted(numbers), number=1, repeat=5_000))
print(json.dumps({"benchmark": "sort", "value": seconds}))
)";

struct InitOptions {
  std::string path;
};

struct Starter {
  Path directory;
  Strings files;
  SWEEPD_FIELDS(directory, files);
};

int command_init(InitOptions& arguments, Session& session) {
  const Path folder = arguments.path;
  if (folder.empty() || (is_present(folder) && !is_folder(folder)))
    fail(Fault::kInput, "'{}' cannot be a folder; choose another name", arguments.path);
  if (is_present(folder / "sweep.yaml"))
    fail(Fault::kInput, "{} is a sweep already; edit its sweep.yaml, or choose another folder",
         arguments.path);
  StringMap files{{"sweep.yaml", kStarterSweep}, {"bench.py", kStarterBenchmark}};
  if (list_folder(folder / "configs").empty()) {
    files["configs/baseline.txt"] = "# pip requirements, such as:\n# numpy==2.1.3\n";
    files["configs/candidate.txt"] = "# What to compare with the baseline, such as:\n# numpy==2.2.6\n";
  }
  std::erase_if(files, [&](const auto& file) { return is_present(folder / file.first); });
  make_directories(folder / "configs");
  Strings written;
  for (const auto& [name, text] : files) {
    write_file(folder / name, text);
    written.push_back(name);
  }
  session.show(Starter{std::filesystem::absolute(folder), written},
               formatted("Wrote a starter sweep. Try it:\n  sweepctl run {}\n", shell_quote(arguments.path)));
  return 0;
}

}  // namespace

void add_init_command(CommandLine& line) {
  auto [options, given] = line.add({"init", "Write a starter sweep", "init nightly"}, command_init);
  options.required("DIR", "", given.path, "The folder to fill");
}

}  // namespace sweepd
