#include "results/answers/judge/score_verdict.hpp"

#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/answers/judge/closeness.hpp"

namespace sweepd {
namespace {

std::string shown_range(const std::pair<std::size_t, std::size_t>& range) {
  return range.first == range.second ? std::to_string(range.first)
                                     : formatted("{} to {}", range.first, range.second);
}

std::string describe_change(const ScoreTrial& trial, bool is_of_texts) {
  const ScoreChange& change = trial.change();
  const std::string what = is_of_texts ? "the share of texts that are not empty " : "";
  if (change.change() == 0 && trial.lost == 0) return formatted("{}stays at {:.4g}", what, change.value);
  std::string text = formatted("{}went from {:.4g} to {:.4g}", what, change.baseline_value, change.value);
  if (change.low)
    text += formatted(" ({:+.2g}; {:+.2g} to {:+.2g})", change.change(), *change.low, *change.high);
  if (!trial.is_paired()) return text + ", by its total alone";
  return text + formatted(": of {}, {} lost and {} gained (p = {:.3g})", count_of(trial.paired, "question"),
                          trial.lost, trial.gained, change.p.value_or(1));
}

std::string describe_divergence(const ScoreTrial& trial) {
  const std::string own = trial.equal_within.first == SIZE_MAX
                              ? ""
                              : formatted(", and {} within the baseline", shown_range(trial.equal_within));
  return formatted("the texts diverge: {} of {} are equal{}", shown_range(trial.equal_across), trial.paired,
                   own);
}

Strings asides_on(const ScoreTrial& trial, const Answer& own) {
  Strings asides;
  if (trial.added > 0)
    asides.push_back(formatted("the baseline lacks {}", count_of(trial.added, "question")));
  if (trial.other_prompts > 0)
    asides.push_back(formatted("the prompts of {} differ", count_of(trial.other_prompts, "question")));
  if (!own.remark.empty()) asides.push_back(own.remark);
  return asides;
}

/// Why its questions cannot be set side by side; empty if they can.
std::string obstacle_to_pairing(const ScoreTrial& trial, bool is_of_texts) {
  if (trial.other_docs > 0)
    return formatted("{} of its questions are not the same in all launches, by their {}", trial.other_docs,
                     is_of_texts ? "prompts" : "doc_hash");
  const bool has_other_ids = trial.lacking + trial.added + trial.fitful > 0;
  return has_other_ids && (trial.paired == 0 || is_of_texts) ? "the launches have different questions" : "";
}

/// For a total whose harness gives no error.
JudgedAnswer without_error(const ScoreChange& change, const std::string& note, const AnswerRule& rule) {
  constexpr double kLossOfRounding = 0.001;
  constexpr double kLossOfNote = 0.02;
  const double size = std::abs(change.baseline_value);
  if (change.loss() <= rule.tolerance.value_or(kLossOfRounding) * size)
    return {.verdict = AnswerVerdict::kClose, .note = note};
  if (rule.tolerance)
    return {.verdict = AnswerVerdict::kUnstable, .note = note + "; not all launches have lost it"};
  return {
      .note = note + ", and its harness gives no error for it",
      .remedy = change.loss() > kLossOfNote * size ? "give it a 'tolerance' under the job's 'answers'" : ""};
}

/// Why an interval that lies wholly on the worse side is no loss.
const char* excuse_for(const ScoreChange& change, const AnswerRule& rule, ScoreFinding finding) {
  if (finding == ScoreFinding::kLossOfSomeLaunches) return "; the launches vary too much to call it a loss";
  if (change.loss() <= 0 || (change.low <= 0 && change.high >= 0)) return "";
  const bool is_tolerated = change.loss() <= rule.tolerance.value_or(0) * std::abs(change.baseline_value);
  return is_tolerated ? "; that is within its tolerance"
                      : "; among all the scores that are tested, that may be chance";
}

JudgedAnswer without_shown_loss(const ScoreTrial& trial, std::size_t launches, bool is_of_texts,
                                const AnswerRule& rule, ScoreFinding finding) {
  const std::string change = describe_change(trial, is_of_texts);
  if (!trial.change().low) return without_error(trial.change(), change, rule);
  if (const std::size_t collapses = trial.collapses(rule.tolerance.value_or(0)); collapses > 0)
    return {.verdict = AnswerVerdict::kUnstable,
            .note = formatted("it is far worse in {} of {} launches; {}", collapses, launches, change)};
  if (trial.fitful > 0)
    return {.verdict = AnswerVerdict::kUnstable,
            .note = formatted("only some launches score {}; the rest {}", count_of(trial.fitful, "question"),
                              change)};
  if (is_of_texts && trial.equal_across.first < trial.paired)
    return {.note = describe_divergence(trial) + "; " + change};
  const char* doubt = excuse_for(trial.change(), rule, finding);
  const bool has_other_responses = trial.lost + trial.gained == 0 && trial.equal_across.first < trial.paired;
  return {.verdict = AnswerVerdict::kClose,
          .note = change + doubt +
                  (has_other_responses ? formatted("; {} of {} responses are equal",
                                                   shown_range(trial.equal_across), trial.paired)
                                       : "")};
}

}  // namespace

bool is_loss_shown(const ScoreTrial& trial, const AnswerRule& rule, double risk_of_questions,
                   double risk_of_both) {
  const ScoreChange& change = trial.change();
  if (change.loss() <= rule.tolerance.value_or(0) * std::abs(change.baseline_value)) return false;
  if (change.low) return trial.shows_loss(risk_of_questions, risk_of_both);
  // A perplexity does not jump with one question, as a share of a few does.
  constexpr double kPlainLoss = 0.2;
  return rule.tolerance ||
         (change.better == Better::kLower && change.loss() > kPlainLoss * std::abs(change.baseline_value));
}

JudgedAnswer judge_score(const ScoreTrial& trial, const AnswerLaunches& baseline,
                         const AnswerLaunches& config, const AnswerRule& rule, ScoreFinding finding) {
  const bool is_of_texts = config.front()->kind == AnswerKind::kGenerated;
  AnswerLaunches all = baseline;
  append(all, config);
  JudgedAnswer judged;
  if (are_all_equal(all)) {
    judged = {.verdict = AnswerVerdict::kIdentical, .note = describe_change(trial, is_of_texts)};
  } else if (const std::string obstacle = obstacle_to_pairing(trial, is_of_texts); !obstacle.empty()) {
    judged = {.note = obstacle, .remedy = is_of_texts ? "" : "ask both sides the same questions"};
  } else if (trial.lacking > 0) {
    judged = {.verdict = AnswerVerdict::kDifferent,
              .note = formatted("it has no score for {} of the baseline; the rest {}",
                                count_of(trial.lacking, "question"), describe_change(trial, false)),
              .lacks_questions = true};
  } else if (finding == ScoreFinding::kLoss || finding == ScoreFinding::kLossInTooFewLaunches) {
    judged = {.verdict = AnswerVerdict::kDifferent,
              .note = describe_change(trial, is_of_texts),
              .lacks_rounds = finding == ScoreFinding::kLossInTooFewLaunches};
  } else {
    judged = without_shown_loss(trial, config.size(), is_of_texts, rule, finding);
  }
  for (const std::string& aside : asides_on(trial, *config.front())) judged.note += "; " + aside;
  judged.score = trial.change();
  return judged;
}

}  // namespace sweepd
