// What a night or a follow-up makes of the stored alerts. These store nothing, since another host may come
// first.
#pragma once

#include "daemon/alerts/messages.hpp"
#include "daemon/run/run_context.hpp"

namespace sweepd {

/// Those to store. `judged` are as the judge gave them, and `budget` is for confirming what it suspects.
std::vector<Alert> alerts_after_night(Store& store, RunId run, const std::vector<Alert>& judged,
                                      Seconds budget);

/// Those to store when the alert's follow-up is ending. `comparison` is that of a confirmation.
std::vector<Alert> alerts_after_follow_up(const RunContext& context, Alert alert,
                                          const ComparisonView& comparison);

/// Ends its inquiries.
void give_up(Alert& alert, const std::string& why);
/// Goes on to its next inquiry.
void pass_over(Alert& alert, const std::string& obstacle);

/// `arrived` is an alert as its place has it now. It goes on waiting for this host's follow-up, unless
/// another's has answered the same question.
void keep_own_follow_up(Alert& arrived, const Alert& known);

}  // namespace sweepd
