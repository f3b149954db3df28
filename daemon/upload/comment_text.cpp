#include "daemon/upload/comment_text.hpp"

#include "base/text.hpp"
#include "daemon/analysis/answers_text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/analysis/goal_text.hpp"
#include "daemon/analysis/verdict_table.hpp"
#include "daemon/explain/messages.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kMostUnfoldedRows = 10;

std::string failures_of(const RunView& run) {
  // The cells that fail in a race are in its own table.
  if (run.state == RunState::kSucceeded) return "";
  std::string text;
  std::set<std::string> told;
  for (const TaskView& task : run.tasks) {
    if (task.reason && !is_one_of(name_of(task.state), {"succeeded", "skipped", "cancelled"}) &&
        told.size() < 5 && told.insert(task.config).second)
      text +=
          "- " +
          markdown_text(one_line(formatted("{} {}: {}", task.config, name_of(task.state), *task.reason))) +
          "\n";
  }
  return text.empty() ? "" : text + "\n";
}

}  // namespace

std::string comment_text(const RunView& run, const ComparisonView& comparison) {
  const std::vector<ComparisonRow>& rows = comparison.comparisons;
  std::string text = gate_markdown(comparison.gate);
  if (run.state == RunState::kFailed) text += "The run failed. ";
  text += markdown_text(summarise_comparison(comparison)) + "\n\n" + failures_of(run);
  const auto explanations = run.sections.get<ExplanationsSection>().explanations;
  const auto latest = std::find_if(explanations.rbegin(), explanations.rend(),
                                   [](const ExplanationView& one) { return one.explanation.has_value(); });
  if (latest != explanations.rend()) text += markdown_text(explanation_sentence(*latest)) + "\n\n";
  std::vector<ComparisonRow> first;
  std::vector<ComparisonRow> rest;
  for (const ComparisonRow& row : rows) {
    if (first.size() < kMostUnfoldedRows && (has_changed(row) || rows.size() <= kMostUnfoldedRows)) {
      first.push_back(row);
    } else {
      rest.push_back(row);
    }
  }
  constexpr std::size_t kSixth = kLongestGitHubText / 6;
  text += whole_lines_within(
      describe_goals(comparison.goals(), false, true) + answers_markdown(comparison, false), kSixth / 2);
  text += whole_lines_within(means_markdown(comparison) + rows_markdown(first), kSixth);
  if (!rest.empty())
    text += formatted("<details><summary>{}</summary>\n\n{}\n</details>\n\n",
                      count_of(rest.size(), first.empty() ? "row" : "more row"),
                      whole_lines_within(rows_markdown(rest), 3 * kSixth));
  text += formatted("<details><summary>What differed, and how to read this</summary>\n\n{}\n</details>\n\n",
                    whole_lines_within(footnotes_markdown(comparison), kSixth));
  text += markdown_text(formatted("Run {} of {}", run.id, run.sweep));
  if (run.ci && !run.ci->commit.empty()) text += ", at " + markdown_text(run.ci->commit.substr(0, 12));
  if (run.ci && !run.ci->url.empty()) text += ": " + markdown_text(one_line(run.ci->url));
  return text + "\n";
}

}  // namespace sweepd
