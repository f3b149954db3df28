// Alerts, for people.
#pragma once

#include "daemon/alerts/messages.hpp"

namespace sweepd {

/// "gemm time +8.0%, conv time missing and 3 more"
std::string alerted_benchmarks(const AlertView& alert);
/// "Alert 3 is open since run 42: gemm time +8.0%."
std::string alert_sentence(const AlertView& alert);
/// "sweepctl ack 3"
std::string ack_command(const AlertView& alert);
/// A short commit, or some changes of packages. Empty if it has none.
std::string shown_culprit(const AlertView& alert);
std::string alert_markdown(const AlertView& alert);

}  // namespace sweepd
