// Alerts on a line's answers. Decisions only.
#pragma once

#include "daemon/analysis/messages.hpp"
#include "results/alert.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// As judge_last_night() gives them: the new ones, with no id, and then those of `known` in which an answer
/// has recovered. An answer that differs needs no further nights to count as lasting.
std::vector<Alert> alerts_on_answers(const std::vector<JudgedAnswer>& tonight, const RunSpec& spec,
                                     std::int64_t run, std::vector<Alert> known);

/// Takes the comparison of its last good build with the new one.
void take_confirmation_of_answers(Alert& alert, const ComparisonView& comparison);

}  // namespace sweepd
