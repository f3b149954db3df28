#pragma once

#include "daemon/report/messages.hpp"

namespace sweepd {

ReportData gather_report(const GatherReport& request);

}  // namespace sweepd
