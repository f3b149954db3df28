// What the outcome of a follow-up means for its alert. Decisions only.
#pragma once

#include "daemon/analysis/messages.hpp"
#include "daemon/bisect/bisection_text.hpp"
#include "results/alert.hpp"

namespace sweepd {

/// In percent: half of its smallest step, so that noise does not hide that. Absent if it has only vanished
/// series.
std::optional<double> threshold_of(const Alert& alert);

/// These two set its state, its news and what is still to be asked.
void take_confirmation(Alert& alert, const ComparisonView& comparison);
void take_bisection(Alert& alert, const BisectionResult& result, std::int64_t run);

}  // namespace sweepd
