#pragma once

#include "base/text.hpp"

#include <algorithm>
#include <array>

namespace sweepd {

// What a supervisor leaves in a task's output, of what the job printed.
constexpr const char* kExtractedFile = "sweepd-extracted.jsonl";
constexpr const char* kPrintedFile = "sweepd-printed.txt";

/// Each text format has one of these.
constexpr std::array<const char*, 5> kTextMarks{"algbw", "MLPerf Results Summary", " t/s |", "time:   [",
                                                "GPU(column)"};
/// Lines that a format needs begin with these, ahead of its mark.
constexpr std::array<const char*, 4> kEarlyTextMarks{"# nThread", "# Collective test", ": Warming up for ",
                                                     "nvbandwidth Version"};

inline bool has_text_mark(std::string_view text) {
  return std::any_of(kTextMarks.begin(), kTextMarks.end(),
                     [&](const char* mark) { return contains(text, mark); });
}

}  // namespace sweepd
