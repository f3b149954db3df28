#pragma once

// A report's data, in words.

#include "daemon/report/messages.hpp"

namespace sweepd {

/// The sentence or two that a report opens with.
std::string report_answer(const ReportData& data);
std::string report_markdown(const ReportData& data);

}  // namespace sweepd
