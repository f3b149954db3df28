#include "daemon/cli/report_text.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/cli/comparison_text.hpp"
#include "daemon/cli/output.hpp"

namespace sweepd {
namespace {

std::string answer_of_bisection(const Json& result) {
  if (result.is_null()) return "The search has not ended.";
  if (result.at("outcome") == "no-change")
    return formatted("Nobody is blamed: on this host, the ends do not differ that way by {}%.",
                     shown(result.at("threshold")));
  if (result.at("outcome") != "found")
    return formatted("The search is inconclusive: {}.", shown(result.at("reason")));
  const Json& worst = result.at("result").front();
  const Json& change = worst.at("changes").front();
  Strings packages;
  for (const Json& package : worst.value("packages", Json::array())) packages.push_back(package.at("name"));
  const std::string culprit = !packages.empty() ? "Changing " + join_some(packages, 4)
                              : worst.at("suspects") == 1
                                  ? formatted("Commit {} (\"{}\")", shown(worst.at("commit2")).substr(0, 12),
                                              shown(worst.at("subject")))
                                  : formatted("One of the {} commits up to {}", shown(worst.at("suspects")),
                                              shown(worst.at("commit2")).substr(0, 12));
  const std::string effect =
      change.at("ratio").is_null()
          ? formatted("{} {}", change.at("verdict") == "broken" ? "broke" : "fixed", shown(change.at("test")))
          : formatted("made {} {} ({})", shown(change.at("test")),
                      change.at("verdict") == "regressed" ? "worse" : "better",
                      shown_ratio(change.at("ratio")));
  const std::size_t others = result.at("result").size() - 1;
  return formatted("{} {}{}.", culprit, effect,
                   others == 0 ? "" : "; see below for " + count_of(others, "more culprit"));
}

std::string answer_of_comparison(const Json& comparison, const Json& rows) {
  if (rows.empty()) return "There are no results.";
  if (rows.front().at("verdict").is_null())
    return formatted("Measured {}, with nothing to compare against yet.", count_of(rows.size(), "benchmark"));
  const auto count = [&](const char* verdict) {
    return comparison.at("counts").at(verdict).get<std::size_t>();
  };
  const std::string baseline = shown_baseline(comparison);
  const std::string all = count_of(rows.size(), "comparison");
  if (count("regressed") > 0) {
    const Json& worst = rows.at(count("missing"));
    return formatted(
        "{} of {} got worse against {}{} {} in {} ({}){}.", count("regressed"), all, baseline,
        count("regressed") > 1 ? ", most of all" : ":", shown_benchmark(worst, false),
        shown(worst.at("config")),
        shown_ratio(worst.at("ratio")) + (worst.at("better") == "higher" ? ", where higher is better" : ""),
        count("missing") == 0 ? "" : formatted(", and {} more went missing", count("missing")));
  }
  if (count("missing") > 0)
    return formatted("{} of {} against {} could not be made: {} is missing from {}.", count("missing"), all,
                     baseline, shown_benchmark(rows.front(), false), shown(rows.front().at("config")));
  const std::string improved =
      count("improved") == 0 ? "" : formatted(", and {} of {} improved", count("improved"), all);
  const auto unmatched = static_cast<std::size_t>(std::count_if(
      rows.begin(), rows.end(), [](const Json& row) { return row.at("baseline_launches") == 0; }));
  if (unmatched == rows.size())
    return formatted("Nothing can be compared: the baseline, {}, has none of these results.", baseline);
  if (count("inconclusive") == 0) return formatted("Nothing got worse against {}{}.", baseline, improved);
  if (count("inconclusive") == rows.size())
    return formatted("There is no telling yet: no comparison with {} is settled.", baseline);
  return formatted("No regression shows against {}{}; {} cannot be settled yet.", baseline, improved,
                   count("inconclusive"));
}

/// Indented, as no text can end such a block.
std::string code_block(const std::string& text) {
  std::string block;
  for (const std::string& line : split(text, '\n'))
    block += "    " + line.substr(0, line.find_first_not_of(" \t")) + one_line(line, 1000) + "\n";
  return block;
}

}  // namespace

std::string report_answer(const Json& data) {
  const Json& run = data.at("run");
  if (run.contains("bisection")) return answer_of_bisection(data.at("bisection"));
  std::string answer = answer_of_comparison(data.at("comparison"), data.at("benchmarks"));
  const std::size_t total = run.at("tasks_total");
  const std::size_t unsuccessful =
      run.at("tasks_done").get<std::size_t>() - run.at("task_states").value("succeeded", 0U);
  if (run.at("ended_at").is_null())
    answer = data.at("benchmarks").empty() ? "There are no results yet." : "The run has not ended. " + answer;
  if (data.at("files_removed") == true && data.at("benchmarks").empty())
    answer = "There are no results; gc has cleaned up this run.";
  if (run.at("state") == "cancelled")
    return formatted("The run was cancelled after {} of {}. {}",
                     total - run.at("task_states").value("cancelled", 0U), count_of(total, "task"), answer);
  if (unsuccessful > 0)
    answer += formatted(" {} of {} did not succeed.", unsuccessful, count_of(total, "task"));
  return run.at("reason").is_null() ? answer
                                    : formatted("{} The run failed: {}", answer, shown(run.at("reason")));
}

std::string report_markdown(const Json& data) {
  const Json& run = data.at("run");
  std::string text =
      formatted("**{}**\n\n{}\n\n", markdown_text(shown(data.at("answer"))),
                markdown_text(formatted("Run {} of {} ({}): {}.", shown(run.at("id")), shown(run.at("sweep")),
                                        shown(run.at("label")), shown(run.at("state")))));
  if (run.contains("bisection")) {
    text += shown(run.at("bisection").at("report"));
  } else if (!data.at("benchmarks").empty()) {
    Json comparison = data.at("comparison");
    comparison["comparisons"] = data.at("benchmarks");
    text += "## Benchmarks\n\n" + comparison_markdown(comparison, false);
  }
  if (!run.at("scores").empty()) text += "\n## Scores\n\n" + scores_markdown(run.at("scores"));
  if (!data.at("problems").empty()) text += "\n## Failed and disturbed tasks\n";
  for (const Json& problem : data.at("problems"))
    text += formatted("\n### {}: {}\n\n{}\n\n{}", markdown_text(shown(problem.at("title"))),
                      shown(problem.at("state")), markdown_text(shown(problem.at("reason"))),
                      code_block(problem.at("log")));
  if (data.at("problems_left_out") != 0)
    text += formatted("\nAnd {} more.\n", shown(data.at("problems_left_out")));
  return text;
}

}  // namespace sweepd
