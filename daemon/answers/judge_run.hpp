#pragma once

#include "daemon/answers/messages.hpp"

namespace sweepd {

/// Against its baseline, along its matrix, and against the accepted answers of its line.
AnswersJudgement judge_answers_of_run(const JudgeAnswers& request);

}  // namespace sweepd
