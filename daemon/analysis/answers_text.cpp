#include "daemon/analysis/answers_text.hpp"

#include "base/table.hpp"
#include "base/text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/api/tones.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kMostAnswersShown = 20;

/// "Answers: 1 different, 3 close."
std::string count_answers(const std::vector<AnswerView>& answers, bool is_cut) {
  std::map<AnswerVerdict, std::size_t> counts;
  for (const AnswerView& answer : answers) ++counts[answer.verdict];
  Strings parts;
  for (const auto& [verdict, count] : counts) parts.push_back(formatted("{} {}", count, name_of(verdict)));
  return formatted("Answers: {}.{}", join(parts, ", "), is_cut ? " 'compare --all' shows them all." : "");
}

struct ShownAnswers {
  Table table{{"CONFIG", "ANSWER", "VERDICT", "HOW"}};
  std::string count;

  ShownAnswers(const ComparisonSummary& comparison, bool all) {
    const std::vector<AnswerView>& answers = comparison.answers;
    table.say_once({"CONFIG", "HOW"});
    table.paint("VERDICT", tone_of);
    const bool with_job = has_several_jobs(answers);
    std::set<std::string> configs;
    for (const AnswerView& answer : answers) configs.insert(answer.config);
    // So that one config's many rows cannot hide another's.
    const std::size_t most = std::max<std::size_t>(kMostAnswersShown / configs.size(), 3);
    std::map<std::string, std::size_t> rows;
    bool is_cut = false;
    for (const AnswerView& answer : answers) {
      if (!all && answer.verdict == AnswerVerdict::kIdentical) break;
      const bool has_room = all || ++rows[answer.config] <= most;
      is_cut |= !has_room;
      if (has_room)
        table.add({answer.config, (with_job ? answer.shown_job() + " " : "") + answer.name,
                   std::string(name_of(answer.verdict)), answer.note});
    }
    count = count_answers(answers, is_cut);
  }
};

/// What was printed by both sides, a line each.
Strings printed_lines(const AnswerView& printed, const ComparisonSummary& comparison) {
  const std::string baseline = shown_baseline(comparison);
  const std::size_t width = std::max(baseline.size(), printed.config.size()) + 1;
  Strings lines;
  for (const std::string& line : printed.lines)
    lines.push_back(one_line(formatted("{:{}} {}", (line.starts_with('-') ? baseline : printed.config) + ":",
                                       width, line.substr(1))));
  return lines;
}

std::string sentence_of_printed(const AnswerView& printed, const ComparisonSummary& comparison) {
  return one_line(formatted("The output of {}{} differs from that of {}, in every round:", printed.config,
                            has_several_jobs(comparison.printed) ? " " + printed.shown_job() : "",
                            shown_baseline(comparison)));
}

/// Of those that show printed lines, the first few.
std::vector<AnswerView> with_printed_lines(const ComparisonSummary& comparison) {
  constexpr std::size_t kMost = 3;
  std::vector<AnswerView> found = comparison.printed;
  for (const AnswerView& answer : comparison.answers) {
    if (!answer.lines.empty()) found.push_back(answer);
  }
  found.resize(std::min(found.size(), kMost));
  return found;
}

}  // namespace

std::string shown_answer(const AnswerView& answer, const ComparisonSummary& comparison) {
  return one_line((has_several_jobs(comparison.answers) ? answer.shown_job() + " " : "") + answer.name, 200);
}

std::string answers_table(const ComparisonSummary& comparison, bool all) {
  std::string text;
  if (!comparison.answers.empty()) {
    const ShownAnswers list(comparison, all);
    text = list.count + "\n" + (list.table.empty() ? "" : "\n" + list.table.text()) + "\n";
    const AnswerView& worst = comparison.answers.front();
    if (worst.files.size() == 2)
      text += formatted("These show it for {} of {}, the baseline's first:\n  {}\n  {}\n\n",
                        shown_answer(worst, comparison), one_line(worst.config),
                        one_line(worst.files[0], 4000), one_line(worst.files[1], 4000));
  }
  for (const AnswerView& printed : with_printed_lines(comparison))
    text += formatted("{}\n  {}\n\n", sentence_of_printed(printed, comparison),
                      join(printed_lines(printed, comparison), "\n  "));
  return text;
}

std::string answers_markdown(const ComparisonSummary& comparison, bool all) {
  std::string text;
  if (!comparison.answers.empty()) {
    const ShownAnswers list(comparison, all);
    text = markdown_text(list.count) + "\n\n" + (list.table.empty() ? "" : list.table.markdown() + "\n");
  }
  // Indented, as no text can end such a block.
  for (const AnswerView& printed : with_printed_lines(comparison))
    text += formatted("{}\n\n    {}\n\n", markdown_text(sentence_of_printed(printed, comparison)),
                      join(printed_lines(printed, comparison), "\n    "));
  return text;
}

}  // namespace sweepd
