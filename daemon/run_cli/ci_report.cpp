#include "daemon/run_cli/ci_report.hpp"

#include <unistd.h>

#include "base/fd.hpp"
#include "base/format.hpp"
#include "base/names.hpp"
#include "base/table.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// GitHub shows ten errors a step, and drops a summary above 1 MiB whole.
constexpr std::size_t kMostAnnotations = 10;
constexpr std::size_t kLongestSummary = 400'000;

Strings failures_in(const RunView& run, const Presentation& shown) {
  Strings failures;
  if (run.state == RunState::kFailed && run.reason) failures.push_back(*run.reason);
  for (const TaskView& task : run.tasks) {
    if (!shown.in_place_of_table && run.state != RunState::kSucceeded &&
        !is_one_of(name_of(task.state), {"succeeded", "skipped", "cancelled", "queued", "running"}))
      failures.push_back(formatted("{} {} round {}: {}: {}", task.config, task.shown_job(), task.round,
                                   name_of(task.state), task.reason.value_or("")));
  }
  append(failures, shown.failures);
  return failures;
}

std::string step_summary(const RunView& run, const Presentation& shown, const Strings& failures) {
  std::string text = shown.headline ? "**" + markdown_text(*shown.headline) + "**\n\n" : "";
  text +=
      "### " + markdown_text(formatted("Run {} of {}: {}", run.id, run.sweep, name_of(run.state))) + "\n\n";
  if (shown.in_place_of_markdown) return text + *shown.in_place_of_markdown;
  Table table({"Config", "Tasks that succeeded"});
  std::map<std::string, std::pair<int, int>> counts;
  for (const TaskView& task : run.tasks) {
    counts[task.config].first += task.state == TaskState::kSucceeded ? 1 : 0;
    ++counts[task.config].second;
  }
  for (const std::string& config : run.configs)
    table.add({config, formatted("{} of {}", counts[config].first, counts[config].second)});
  text += table.markdown() + "\n" + shown.markdown_items;
  for (std::size_t at = 0; at < std::min<std::size_t>(failures.size(), 100); ++at)
    text += "- " + markdown_text(failures[at]) + "\n";
  return text + "\n" + shown.markdown_end;
}

}  // namespace

void write_step_outputs(const RunSummary& run) {
  append_to_step_file("GITHUB_OUTPUT",
                      formatted("run-id={}\nstate={}\nlabel={}\nresults={}\n", run.id, name_of(run.state),
                                one_line(run.label, 4000), one_line(run.published.value_or(""), 4000)));
}

void report_to_github(const RunView& run, const Presentation& shown, bool is_stdout_free) {
  if (!is_in_github_actions()) return;
  Strings failures = failures_in(run, shown);
  write_step_outputs(run);
  for (const auto& [name, value] : shown.step_outputs)
    append_to_step_file("GITHUB_OUTPUT", formatted("{}={}\n", name, value));
  append_to_step_file("GITHUB_STEP_SUMMARY",
                      whole_lines_within(step_summary(run, shown, failures), kLongestSummary));
  failures.resize(std::min(failures.size(), kMostAnnotations));
  for (const std::string& failure : failures)
    try_write_all(
        is_stdout_free ? STDOUT_FILENO : STDERR_FILENO,
        "::error::" + replace_all(replace_all(one_line(failure, 1000), "%", "%25"), "##[", "## [") + "\n");
}

}  // namespace sweepd
