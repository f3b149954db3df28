#pragma once

#include "results/formats/readings.hpp"

namespace sweepd {

constexpr Bytes kMaxResultFileSize = 256 * kMiB;

struct ResultFile {
  std::string format;  ///< Empty for a sound file of an unknown kind.
  Readings readings;
};

/// Whether the harness of that format prints its results too.
bool is_also_printed(std::string_view format);

/// Whether a file of this name is read when the job lists no `results`.
bool is_result_file_name(const Path& name);

/// A file of such a name is read too, if its first kLookedAtForResults bytes show a text format.
bool may_hold_printed_results(const Path& name);
bool shows_printed_results(std::string start_of_file);
bool is_log_with_results(const Path& file);
constexpr Bytes kLookedAtForResults = 4 * kMiB;

/// Recognises the format by content. Throws an input error for an empty or broken file, of which
/// nothing counts: a cut-off file may lack exactly the benchmark that crashed.
/// `settings` brings the rules and the sink.
ResultFile parse_result_file(const Path& name, std::string bytes, Readings settings = {});

/// The same for text that is UTF-8 with LF line ends already.
ResultFile read_result_text(const Path& name, std::string_view text, Readings settings = {});

/// What a reader must know of a file's path: its name and, where only that says what it is of, its folder. It
/// is relative, and leads nowhere above. `within` is the folder that it was found in, if any.
Path name_for_reading(const Path& path, const Path& within = {});

/// At any depth, relative to the folder, and in the order in which they are read.
Strings files_in(const Path& folder);

/// Whether a file in an attempt's output is one to read results from.
bool is_wanted_result(const Strings& patterns, const std::string& relative_path);

/// Shell patterns; `*` stays inside a folder and `**/` crosses any number of them.
bool matches_pattern(const std::string& pattern, const std::string& relative_path);

}  // namespace sweepd
