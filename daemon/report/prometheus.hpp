#pragma once

#include "daemon/report/messages.hpp"

namespace sweepd {

/// The daemon's answer to `metrics`, in Prometheus's text format.
std::string prometheus_text(const MetricsView& facts);

}  // namespace sweepd
