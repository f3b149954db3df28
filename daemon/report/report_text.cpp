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
  if (rows.empty()) return "There are no results.";
  if (!rows.front().verdict)
    return formatted("Measured {}, with nothing to compare against yet.", count_of(rows.size(), "benchmark"));
  const std::size_t regressed = comparison.count(Verdict::kRegressed);
  const std::size_t missing = comparison.count(Verdict::kMissing);
  const std::size_t unsettled = comparison.count(Verdict::kInconclusive);
  const std::size_t better = comparison.count(Verdict::kImproved);
  const std::string baseline = shown_baseline(comparison);
  const std::string all = count_of(rows.size(), "comparison");
  if (regressed > 0) {
    const ReportRow& worst = rows.at(missing);
    return formatted(
        "{} of {} got worse against {}{} {} in {} ({}){}.", regressed, all, baseline,
        regressed > 1 ? ", most of all" : ":", shown_benchmark(worst, false), worst.config,
        shown_change(worst) + (worst.better == Better::kHigher ? ", where higher is better" : ""),
        missing == 0 ? "" : formatted(", and {} more went missing", missing));
  }
  if (missing > 0)
    return formatted("{} of {} against {} could not be made: {} is missing from {}.", missing, all, baseline,
                     shown_benchmark(rows.front(), false), rows.front().config);
  const std::string improved = better == 0 ? "" : formatted(", and {} of {} improved", better, all);
  const auto unmatched = static_cast<std::size_t>(std::count_if(
      rows.begin(), rows.end(), [](const ReportRow& row) { return row.baseline_launches == 0; }));
  if (unmatched == rows.size())
    return formatted("Nothing can be compared: the baseline, {}, has none of these results.", baseline);
  if (comparison.has_regression())
    return formatted("No one benchmark shows a regression against {}, but their geometric mean got worse.",
                     baseline);
  if (comparison.too_few_rounds && unsettled == rows.size())
    return formatted("There is no telling yet against {}. {}", baseline, *comparison.too_few_rounds);
  if (unsettled == 0) return formatted("Nothing got worse against {}{}.", baseline, improved);
  if (unsettled == rows.size())
    return formatted("There is no telling yet: no comparison with {} is settled.", baseline);
  return formatted("No regression shows against {}{}; {} cannot be settled yet.", baseline, improved,
                   unsettled);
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
  if (!run.ended_at)
    answer = data.benchmarks.empty() ? "There are no results yet." : "The run has not ended. " + answer;
  if (data.files_removed && data.benchmarks.empty())
    answer = "There are no results; gc has cleaned up this run.";
  if (run.state == RunState::kCancelled)
    return formatted("The run was cancelled after {} of {}. {}",
                     run.tasks_total - run.count_tasks_in(TaskState::kCancelled),
                     count_of(run.tasks_total, "task"), answer);
  if (unsuccessful > 0)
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
    text += formatted("\n### {}: {}\n\n{}\n\n{}", markdown_text(problem.title), name_of(problem.state),
                      markdown_text(problem.reason), code_block(problem.log));
  if (data.problems_left_out != 0) text += formatted("\nAnd {} more.\n", data.problems_left_out);
  return text;
}

}  // namespace sweepd
