#pragma once

// Harnesses name benchmarks by commands and paths, parts of which differ from launch to launch.

#include "base/types.hpp"
#include "sweeps/spec/series_key.hpp"

namespace sweepd {

/// With a variable's name in place of each folder that sweepd makes for one config or one attempt.
std::string without_sweepd_folders(std::string text);

/// What two launches of one benchmark have in common: also without dates, ports, temporary names and the
/// sweep's own folder. Different benchmarks can blur to one text, so it is for matching, and never shown.
std::string blurred_name(std::string_view text, const std::string& sweep_folder = "");

/// The same for a file's name, which may also hold a Unix time or a hash.
std::string blurred_file_name(std::string_view path);

/// The key with its benchmark and variant blurred, so that it names the series in any run.
SeriesKey blurred_key(SeriesKey key, const std::string& sweep_folder = "");
/// The same for all of its variants.
SeriesKey focus_key(const SeriesKey& key);

}  // namespace sweepd
