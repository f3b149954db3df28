#pragma once

#include "base/types.hpp"

namespace sweepd {

/// The daemon's answer to `metrics`, in Prometheus's text format.
std::string prometheus_text(const Json& facts);

}  // namespace sweepd
