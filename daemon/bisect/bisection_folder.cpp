#include "daemon/bisect/bisection_folder.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "results/scores/torchbench_score.hpp"
#include "sweeps/spec/bisect_spec.hpp"

namespace sweepd {

bool write_bisection_folder(const Path& folder, const ComparisonView& comparison, const RunOverview& run) {
  if (!comparison.baseline_run)
    fail(Fault::kInput, "--write-bisection needs two runs; within one, try 'sweepctl bisect --packages'");
  if (!comparison.has_regression()) return false;
  if (!comparison.has_worse_benchmark())
    fail(Fault::kInput,
         "only the geometric mean regressed, and a bisection follows single benchmarks; compare runs of more "
         "rounds");
  // The worst comes first, and its config is the one to bisect.
  const std::string& config = comparison.comparisons.front().config;
  const std::vector<ConfigDifferences>& configs = comparison.differences.configs;
  const std::vector<Difference>& commits =
      std::find_if(configs.begin(), configs.end(), [&](const ConfigDifferences& one) {
        return one.config == config;
      })->commits;
  if (commits.empty() || commits.front().before.empty() || commits.front().after.empty())
    fail(Fault::kInput,
         "the two runs do not have different commits of a 'source', so there is nothing to bisect");
  if (is_present(folder / "config.yaml"))
    fail(Fault::kInput, "{} has a config.yaml already; choose another folder", folder.string());
  std::set<std::string> tests;
  double smallest = HUGE_VAL;
  for (const ComparisonRow& row : comparison.comparisons) {
    if (row.config != config || (row.verdict != Verdict::kRegressed && row.verdict != Verdict::kMissing))
      continue;
    tests.insert(short_test_name(row.benchmark));
    if (row.ratio && *row.ratio > 0) smallest = std::min(smallest, std::max(*row.ratio, 1 / *row.ratio) - 1);
  }
  // Well under the change, so that noise does not hide it.
  const double threshold =
      std::isinf(smallest) ? kThresholdForFailures : std::clamp(std::round(600 * smallest) / 10, 0.5, 50.0);
  std::string text = formatted(
      "start: {}\nend: {}\nthreshold: {:g}\ndirection: increase\ntimeout: 120\nsweep: {}\nconfig: "
      "{}\ntests:\n",
      dump_json(commits.front().before), dump_json(commits.front().after), threshold,
      dump_json(run.directory), dump_json(config));
  for (const std::string& test : tests) text += "  - " + dump_json(test) + "\n";
  make_directories(folder);
  write_file(folder / "config.yaml", text);
  if (!is_present(folder / "gh-issue.md"))
    write_file(folder / "gh-issue.md",
               gate_markdown(comparison.gate) + comparison_markdown(comparison, false));
  return true;
}

}  // namespace sweepd
