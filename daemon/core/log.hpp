#pragma once

#include "base/types.hpp"

namespace sweepd {

// Out of line, so that only one file compiles spdlog.
void start_logging();
void log_info(const std::string& message);
void log_warning(const std::string& message);
void log_error(const std::string& message);

}  // namespace sweepd
