#include "daemon/cli/ci_report.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/cli/comparison_text.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/uploading.hpp"

namespace sweepd {
namespace {

/// GitHub shows ten errors a step, and drops a summary above 1 MiB whole.
constexpr std::size_t kMostAnnotations = 10;
constexpr std::size_t kLongestSummary = 400'000;

Strings failures_in(const Json& run, const Json& comparison) {
  Strings failures;
  if (run.at("state") == "failed" && !run.at("reason").is_null()) failures.push_back(run.at("reason"));
  for (const Json& task : run.contains("bisection") ? Json::array() : run.at("tasks")) {
    if (!is_one_of(shown(task.at("state")), {"succeeded", "skipped", "cancelled", "queued", "running"}))
      failures.push_back(formatted("{} {} round {}: {}: {}", shown(task.at("config")), shown_job(task),
                                   shown(task.at("round")), shown(task.at("state")),
                                   shown(task.at("reason"))));
  }
  for (const Json& upload : run.at("uploads")) {
    if (!is_one_of(shown(upload.at("state")), {"delivered", "skipped"}) && run.at("state") != "running")
      failures.push_back(describe_upload(upload));
  }
  if (!comparison.is_null() && run.at("fail_on_regression") == true && has_regression(comparison))
    failures.push_back(summarise_comparison(comparison));
  return failures;
}

std::string step_summary(const Json& run, const Json& comparison, const Strings& failures) {
  std::string text = "### " +
                     markdown_text(formatted("Run {} of {}: {}", shown(run.at("id")), shown(run.at("sweep")),
                                             shown(run.at("state")))) +
                     "\n\n";
  if (run.contains("bisection")) return text + shown(run.at("bisection").at("report"));
  Table table({"Config", "Tasks that succeeded"});
  std::map<std::string, std::pair<int, int>> counts;
  for (const Json& task : run.at("tasks")) {
    counts[task.at("config")].first += task.at("state") == "succeeded" ? 1 : 0;
    ++counts[task.at("config")].second;
  }
  for (const std::string config : run.at("configs"))
    table.add({config, formatted("{} of {}", counts[config].first, counts[config].second)});
  text += table.markdown() + "\n";
  text += scores_markdown(run.at("scores"));
  for (const Json& upload : run.at("uploads"))
    text += upload.at("state") == "delivered" ? "- " + markdown_text(describe_upload(upload)) + "\n" : "";
  for (std::size_t at = 0; at < std::min<std::size_t>(failures.size(), 100); ++at)
    text += "- " + markdown_text(failures[at]) + "\n";
  return text + "\n" + (comparison.is_null() ? "" : comparison_markdown(comparison, false));
}

}  // namespace

void append_to_step_file(const char* variable, const std::string& text) {
  const std::string path = value_or(own_variables(), variable);
  if (path.empty()) return;
  const Fd file = try_open_file(path, O_WRONLY | O_APPEND | O_CREAT);
  if (!file || !try_write_all(file.get(), text))
    tell(formatted("warning: cannot write to {}: {}", variable, errno_text(errno)));
}

void write_step_outputs(const Json& run) {
  std::string text;
  for (const auto& [name, key] :
       {std::pair{"run-id", "id"}, {"state", "state"}, {"label", "label"}, {"results", "published"}})
    text += formatted("{}={}\n", name, one_line(shown(run.at(key)), 4000));
  append_to_step_file("GITHUB_OUTPUT", text);
}

void signal_bisection(const Json& result) {
  // The quotes are upstream's, and become part of the value.
  if (result.at("outcome") == "found")
    append_to_step_file("GITHUB_ENV", formatted("TORCHBENCH_PERF_BISECTION_NONEMPTY_SIGNAL='{}'\n",
                                                one_line(shown(result.at("end_version")))));
}

void report_to_github(const Json& run, const Json& comparison, bool is_stdout_free) {
  if (!is_in_github_actions()) return;
  Strings failures = failures_in(run, comparison);
  write_step_outputs(run);
  append_to_step_file("GITHUB_STEP_SUMMARY",
                      whole_lines_within(step_summary(run, comparison, failures), kLongestSummary));
  failures.resize(std::min(failures.size(), kMostAnnotations));
  for (const std::string& failure : failures)
    try_write_all(
        is_stdout_free ? STDOUT_FILENO : STDERR_FILENO,
        "::error::" + replace_all(replace_all(one_line(failure, 1000), "%", "%25"), "##[", "## [") + "\n");
}

}  // namespace sweepd
