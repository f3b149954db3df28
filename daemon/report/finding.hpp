#pragma once

#include "daemon/report/messages.hpp"

namespace sweepd {

/// The gate, in a few words and in full.
FindingView finding_of(const ComparisonSummary& comparison);

}  // namespace sweepd
