// What the outcome of a follow-up means for its alert. Decisions only.
#pragma once

#include "daemon/analysis/messages.hpp"
#include "daemon/bisect/bisection_text.hpp"
#include "results/alert.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// In percent: half of its smallest step, so that noise does not hide that. Absent if it has only vanished
/// series.
std::optional<double> threshold_of(const Alert& alert);

constexpr const char* kLastGoodConfig = "last-good";

/// Without its configs. `night` is the run that raised it.
Experiment confirming_experiment(const Alert& alert, const RunSpec& night);

// These set its state, its news and what is still to be asked.

/// One that has lasted is an alert all the same. Any other waits for more nights.
void leave_unconfirmed(Alert& alert, const std::string& why);
/// It keeps the series that fared worst. Returns the others, as new suspicions or alerts.
std::vector<Alert> take_confirmation(Alert& alert, const ComparisonView& comparison);
/// Adds its series to `known`, if both are the same step of the host and only that has been told.
bool join_step_of_host(Alert& alert, Alert& known);
void take_bisection(Alert& alert, const BisectionResult& result, std::int64_t run);

}  // namespace sweepd
