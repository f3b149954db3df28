#pragma once

#include "daemon/execute/attempts.hpp"
#include "daemon/outputs/collecting.hpp"

namespace sweepd {

/// Judges an attempt whose results have been collected, and stores all that follows from it in one commit.
void store_attempt(const RunContext& context, const StepRow& step, const OpenAttempt& attempt,
                   const AttemptEnd& end, Collected collected);

}  // namespace sweepd
