#pragma once

#include "results/answers/judged.hpp"
#include "results/answers/shelf.hpp"

namespace sweepd {

/// One answer of some configs and of their baseline. Each has a launch, and one of those has the answer.
struct AnswerCase {
  AnswerKey key;
  AnswerRule rule;
  AnswerLaunches baseline;
  std::map<std::string, AnswerLaunches> configs;
};

/// For configs that were launched side by side. If they are identical, any array or text is `different` in
/// at most 5% of runs, and so is any score.
std::vector<JudgedAnswer> judge_answers(const std::vector<AnswerCase>& cases, AnswerFiles& files);

/// One answer on its own, with no test of its launches. For a score, `risk` is that of a false loss.
JudgedAnswer judge_answer_alone(const AnswerLaunches& baseline, const AnswerLaunches& config,
                                const AnswerRule& rule, AnswerFiles& files, double risk);

/// Makes `unknown` of a difference that too few launches have shown.
void hold_for_rounds(JudgedAnswer& judged, const std::string& why, const std::string& remedy);

/// Whether every launch has it as a score, or every launch as generated texts.
bool are_all_scored(const AnswerLaunches& baseline, const AnswerLaunches& config);

/// Worst first.
void sort_answers(std::vector<JudgedAnswer>& answers);

}  // namespace sweepd
