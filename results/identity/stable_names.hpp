#pragma once

// Harnesses name benchmarks by commands and paths, parts of which differ from launch to launch.

#include "base/types.hpp"

namespace sweepd {

/// With a variable's name in place of each folder that sweepd makes for one config or one attempt.
std::string without_sweepd_folders(std::string text);

/// What two launches of one benchmark have in common: also without dates, ports, temporary names and the
/// sweep's own folder. Different benchmarks can blur to one text, so it is for matching, and never shown.
std::string blurred_name(std::string_view text, const std::string& sweep_folder = "");

/// Names a metric of a benchmark in any run, in all its variants.
std::string focus_key(const std::string& job, const std::string& cell, const std::string& benchmark,
                      const std::string& metric);

}  // namespace sweepd
