#include "daemon/report/report_text.hpp"

#include "base/format.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/explain/messages.hpp"
#include "daemon/score/messages.hpp"
#include "results/profiles/explanation_text.hpp"

namespace sweepd {
namespace {

std::string answer_of_comparison(const ComparisonSummary& comparison, const std::vector<ReportRow>& rows) {
  const bool has_goals = !comparison.best.empty() || !comparison.capacities.empty();
  if (comparison.gate.state != GateState::kNoBaseline || has_goals) return gate_line(comparison.gate);
  if (rows.empty()) return "There are no results.";
  return formatted("{} The run measured {}.", gate_line(comparison.gate), count_of(rows.size(), "benchmark"));
}

/// Indented, as no text can end such a block.
std::string code_block(const std::string& text) {
  std::string block;
  for (const std::string& line : split(text, '\n'))
    block += "    " + line.substr(0, line.find_first_not_of(" \t")) + one_line(line, 1000) + "\n";
  return block;
}

}  // namespace

std::string report_answer(const ReportData& data) {
  const RunOverview& run = data.run;
  std::string answer = answer_of_comparison(data.comparison.value(), data.benchmarks);
  const std::size_t unsuccessful = run.tasks_done - run.count_tasks_in(TaskState::kSucceeded);
  if (!run.ended_at && data.benchmarks.empty()) answer = "There are no results yet.";
  if (data.files_removed && data.benchmarks.empty())
    answer = "There are no results; gc has cleaned up this run.";
  if (run.state == RunState::kCancelled)
    return formatted("{} It was cancelled after {} of {}.", answer,
                     run.tasks_total - run.count_tasks_in(TaskState::kCancelled),
                     count_of(run.tasks_total, "task"));
  if (unsuccessful > 0 && data.comparison->best.empty())
    answer += formatted(" {} of {} did not succeed.", unsuccessful, count_of(run.tasks_total, "task"));
  return run.reason ? formatted("{} The run failed: {}", answer, *run.reason) : answer;
}

std::string report_markdown(const ReportData& data) {
  const RunOverview& run = data.run;
  std::string text = formatted(
      "**{}**\n\n{}\n\n{}", markdown_text(data.answer),
      markdown_text(formatted("Run {} of {} ({}): {}.", run.id, run.sweep, run.label, name_of(run.state))),
      data.findings.value_or(""));
  if (data.comparison && !data.benchmarks.empty())
    text += "## Benchmarks\n\n" +
            comparison_markdown({*data.comparison, {data.benchmarks.begin(), data.benchmarks.end()}}, false);
  for (const ExplanationView& one : run.sections.get<ExplanationsSection>().explanations) {
    if (one.explanation)
      text += formatted("\n## Why {} changed\n\n{}", markdown_text(one.benchmark),
                        code_block(explanation_text(*one.explanation)));
  }
  if (const std::string scores = scores_markdown(run); !scores.empty()) text += "\n## Scores\n\n" + scores;
  if (!data.problems.empty()) text += "\n## Failed and disturbed tasks\n";
  for (const ReportedProblem& problem : data.problems)
    text += formatted("\n### {}: {}\n\n{}\n\n{}",
                      markdown_text(problem.title +
                                    (problem.count > 1 ? formatted(" and {} more", problem.count - 1) : "")),
                      name_of(problem.state), markdown_text(problem.reason), code_block(problem.log));
  if (data.problems_left_out != 0) text += formatted("\nAnd {} more.\n", data.problems_left_out);
  return text;
}

}  // namespace sweepd
