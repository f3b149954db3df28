#pragma once

#include "results/formats/readings.hpp"

namespace sweepd {

constexpr Bytes kMaxResultFileSize = 256 * kMiB;

struct ResultFile {
  std::string format;  ///< Empty for a sound file of an unknown kind.
  Readings readings;
};

/// Whether a file of this name is read when the job lists no `results`.
bool is_result_file_name(const Path& name);

/// Recognises the format by content. Throws an input error for an empty or broken file, of which
/// nothing counts: a cut-off file may lack exactly the benchmark that crashed.
/// `settings` brings the rules and the sink.
ResultFile parse_result_file(const Path& name, std::string bytes, Readings settings = {});

/// The same for text that is UTF-8 with LF line ends already.
ResultFile read_result_text(const Path& name, std::string_view text, Readings settings = {});

/// Whether a file in an attempt's output is one to read results from.
bool is_wanted_result(const Strings& patterns, const std::string& relative_path);

/// Shell patterns; `*` stays inside a folder and `**/` crosses any number of them.
bool matches_pattern(const std::string& pattern, const std::string& relative_path);

}  // namespace sweepd
