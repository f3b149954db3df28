#include "daemon/bisect/bisection_text.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "results/measurement.hpp"

namespace sweepd {
namespace {

/// The job's own costs are stored under its name.
std::string shown_test(const BlamedChange& change) {
  if (!is_cost_of_job(change.job, change.benchmark, change.metric)) return change.test;
  return formatted("the {} of {}{}", change.metric == "wall_time" ? "wall time" : "memory", change.job,
                   change.cell.empty() ? "" : " " + change.cell);
}

std::string blame_heading(const Blame& blame) {
  if (!blame.packages.empty()) {
    Strings names;
    for (const Difference& package : blame.packages)
      names.push_back(formatted("{} {} to {}", package.name, package.before.empty() ? "none" : package.before,
                                package.after.empty() ? "none" : package.after));
    return (blame.verified ? "" : "Among: ") + join_some(names, 30);
  }
  const std::string after = blame.commit2.substr(0, 12);
  if (blame.suspects == 1)
    return formatted("{}{}: {} ({})", blame.verified ? "" : "Probably ", after, blame.subject, blame.author);
  return formatted("One of the {} commits in {}..{}{}", blame.suspects, blame.commit1.substr(0, 12), after,
                   blame.verified ? "; those that were tried cannot be built or run" : "");
}

}  // namespace

std::string bisection_answer(const BisectionResult& result) {
  if (result.outcome == SearchOutcome::kNoChange)
    return formatted("Nobody is blamed: on this host, the ends do not differ that way by {}%.",
                     result.threshold);
  if (result.outcome == SearchOutcome::kInconclusive)
    return formatted("The search is inconclusive: {}.", result.reason);
  const Blame& worst = result.result.at(0);
  const BlamedChange& change = worst.changes.at(0);
  Strings packages;
  for (const Difference& package : worst.packages) packages.push_back(package.name);
  const std::string culprit =
      !packages.empty() ? "Changing " + join_some(packages, 4)
      : worst.suspects == 1
          ? formatted("Commit {} (\"{}\")", worst.commit2.substr(0, 12), worst.subject)
          : formatted("One of the {} commits up to {}", worst.suspects, worst.commit2.substr(0, 12));
  const std::string effect =
      change.verdict == name_of(AnswerVerdict::kDifferent) ? "changed the answer " + change.test
      : change.ratio
          ? formatted("made {} {} ({})", shown_test(change),
                      change.verdict == "regressed" ? "worse" : "better", shown_ratio(change.ratio))
          : formatted("{} {}", change.verdict == "broken" ? "broke" : "fixed", change.test);
  const std::size_t others = result.result.size() - 1;
  return formatted("{} {}{}.", culprit, effect,
                   others == 0 ? "" : "; see below for " + count_of(others, "more culprit"));
}

std::string bisection_report(const BisectionResult& result, std::int64_t run) {
  const std::string answer =
      result.outcome == SearchOutcome::kFound ? "Found " + count_of(result.result.size(), "culprit")
      : result.outcome == SearchOutcome::kNoChange
          ? formatted(
                "No change: on this host today, the ends do not differ that way by {}%. Nobody is blamed",
                result.threshold)
          : "Inconclusive: " + result.reason;
  std::string text = formatted("## Bisection\n\n{}. It took {} and {}.\n", markdown_text(answer),
                               (result.runs == 1 ? "1 launch" : formatted("{} launches", result.runs)),
                               count_of(result.builds, "build"));
  if (!result.unexplained.empty())
    text += "\nThese differ at the ends, and have no culprit: " +
            markdown_text(join_some(result.unexplained, 20)) + ".\n";
  for (const Blame& blame : result.result) {
    text += "\n### " + markdown_text(blame_heading(blame)) + "\n\n";
    for (const BlamedChange& change : blame.changes) {
      const std::string size = change.ratio ? formatted(", {} ({} to {})", shown_ratio(change.ratio),
                                                        shown_ratio(change.low), shown_ratio(change.high))
                                            : "";
      text += formatted("- {}: {}{}\n", markdown_text(shown_test(change)), change.verdict, size);
    }
    if (blame.merged_by) text += "- Merged by " + blame.merged_by->substr(0, 12) + "\n";
    text += formatted(
        "- Confidence: {:.1f}%\n- To reproduce, run the job in `sweepctl env shell {} {}`, and then in "
        "`{}`\n",
        100 * blame.confidence, run, blame.configs.at(0), blame.configs.at(1));
  }
  if (result.outcome == SearchOutcome::kFound &&
      std::ranges::any_of(result.result.at(0).changes, &BlamedChange::is_of_time))
    text += formatted("\n`sweepctl explain {}` names the code.\n", run);
  return text;
}

}  // namespace sweepd
