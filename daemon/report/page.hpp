#pragma once

// The pages, each one file with its styles, scripts and D3 inside.

#include "base/types.hpp"

namespace sweepd {

/// `data` is JSON text.
std::string report_page(const std::string& data);
std::string dashboard_page();

}  // namespace sweepd
