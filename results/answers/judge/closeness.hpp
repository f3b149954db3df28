// The rule for arrays and texts. A launch may be as far from the baseline as rounding goes, or three times as
// far as the baseline's launches are from each other.
#pragma once

#include "results/answers/judge/ruler.hpp"
#include "results/answers/judged.hpp"

namespace sweepd {

/// `different` here is one answer's own verdict, which the run's error rate may not allow.
JudgedAnswer judge_closeness(Ruler& ruler, const AnswerLaunches& baseline, const AnswerLaunches& config);

/// Null if none has it.
const Answer* first_given(const AnswerLaunches& launches);
bool are_all_equal(const AnswerLaunches& launches);

}  // namespace sweepd
