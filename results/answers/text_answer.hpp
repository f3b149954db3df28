// Text and JSON as answers. Their numbers are compared as numbers, and all else must be equal.
#pragma once

#include "results/answers/arrays/array_gaps.hpp"

namespace sweepd {

/// JSON becomes a line for each value, in the order of its keys, so that its layout is no difference. Throws
/// an input error if it is cut off, or no JSON.
std::string lines_of_json(const std::string& text);

/// A text does not say which type its numbers were computed in, so they count as fp32 unless they fit a
/// narrower one.
Yardstick yardstick_of_text(std::string_view text, const AnswerRule& rule);

struct TextGap : AnswerGap {
  std::string place;  ///< Where they differ most, in words that quote neither.
};
TextGap measure_texts(std::string_view first, std::string_view second, const Yardstick& yardstick);

/// The first few lines that differ, each after a "-" if it is of the first text and a "+" if of the second.
Strings differing_lines(std::string_view first, std::string_view second);

}  // namespace sweepd
