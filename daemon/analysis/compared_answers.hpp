#pragma once

#include "daemon/analysis/omissions.hpp"

namespace sweepd {

/// The answers of a comparison, and what they mean for its gate.
struct ComparedAnswers {
  std::vector<AnswerView> answers;
  std::vector<AnswerView> printed;
  /// Those that fail the gate: the different ones, unless their alert has ended.
  std::vector<AnswerView> failing;
  std::vector<Unmeasured> unjudged;
};

/// Arrays and texts are judged once, when their run ends. For any other pair of sides, only their hashes and
/// the scores are left to go by.
ComparedAnswers compare_answers(Store& store, const CompareRuns& request, const Sides& sides);

}  // namespace sweepd
