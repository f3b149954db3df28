// A comparison's answers, for people.
#pragma once

#include "daemon/analysis/messages.hpp"

namespace sweepd {

/// "out.npy", with the job and the cell before it where the comparison has several.
std::string shown_answer(const AnswerView& answer, const ComparisonSummary& comparison);

/// These two are empty for a comparison without answers. Without `all`, a long list keeps only its worst.
std::string answers_table(const ComparisonSummary& comparison, bool all);
std::string answers_markdown(const ComparisonSummary& comparison, bool all);

}  // namespace sweepd
