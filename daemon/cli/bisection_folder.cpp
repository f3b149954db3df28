#include "daemon/cli/bisection_folder.hpp"

#include <cmath>

#include <set>
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/cli/comparison_text.hpp"
#include "results/torchbench_score.hpp"

namespace sweepd {

bool write_bisection_folder(const Path& folder, const Json& comparison, const Json& run) {
  constexpr double kThresholdForFailures = 7;
  if (comparison.at("baseline_run").is_null())
    fail(Fault::kInput, "--write-bisection needs two runs; within one, try 'sweepctl bisect --packages'");
  if (!has_regression(comparison)) return false;
  // The worst comes first, and its config is the one to bisect.
  const Json& config = comparison.at("comparisons").front().at("config");
  const Json& configs = comparison.at("differences").at("configs");
  const Json& commits = std::find_if(configs.begin(), configs.end(), [&](const Json& one) {
                          return one.at("config") == config;
                        })->at("commits");
  if (commits.empty() || commits.front().value("before", "").empty() ||
      commits.front().value("after", "").empty())
    fail(Fault::kInput,
         "the two runs do not have different commits of a 'source', so there is nothing to bisect");
  if (is_present(folder / "config.yaml"))
    fail(Fault::kInput, "{} has a config.yaml already; choose another folder", folder.string());
  std::set<std::string> tests;
  double smallest = HUGE_VAL;
  for (const Json& row : comparison.at("comparisons")) {
    if (row.at("config") != config || (row.at("verdict") != "regressed" && row.at("verdict") != "missing"))
      continue;
    tests.insert(short_test_name(row.at("benchmark")));
    if (row.at("ratio") > 0)
      smallest =
          std::min(smallest, std::max(row.at("ratio").get<double>(), 1 / row.at("ratio").get<double>()) - 1);
  }
  // Well under the change, so that noise does not hide it.
  const double threshold =
      std::isinf(smallest) ? kThresholdForFailures : std::clamp(std::round(600 * smallest) / 10, 0.5, 50.0);
  std::string text = formatted(
      "start: {}\nend: {}\nthreshold: {:g}\ndirection: increase\ntimeout: 120\nsweep: {}\nconfig: "
      "{}\ntests:\n",
      dump_json(commits.front().at("before")), dump_json(commits.front().at("after")), threshold,
      dump_json(run.at("directory")), dump_json(config));
  for (const std::string& test : tests) text += "  - " + dump_json(test) + "\n";
  make_directories(folder);
  write_file(folder / "config.yaml", text);
  if (!is_present(folder / "gh-issue.md"))
    write_file(folder / "gh-issue.md", comparison_markdown(comparison, false));
  return true;
}

}  // namespace sweepd
