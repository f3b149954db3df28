#pragma once

#include "results/answers/judge/score_trial.hpp"

namespace sweepd {

/// What the tests of one score have found, at the risks that it may spend.
enum class ScoreFinding {
  kNoLoss,
  kLoss,
  kLossInTooFewLaunches,
  kLossOfSomeLaunches,  ///< The questions show one, but another deal of the launches shows as much.
};

JudgedAnswer judge_score(const ScoreTrial& trial, const AnswerLaunches& baseline,
                         const AnswerLaunches& config, const AnswerRule& rule, ScoreFinding finding);

/// Whether the loss is more than the job tolerates. A score whose noise is not known has only that to go by.
bool is_loss_shown(const ScoreTrial& trial, const AnswerRule& rule, double risk_of_questions,
                   double risk_of_both);

}  // namespace sweepd
