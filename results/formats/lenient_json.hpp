#pragma once

#include <functional>

#include "base/types.hpp"

namespace sweepd {

/// Hands over each top-level value of `text`, or each element if that value is an array, one at a time.
/// So one document, JSON lines and a long array all read alike, in little memory.
///
/// Takes what harnesses write beyond the standard: bare NaN and Infinity, and numbers too large for a
/// double, read as null. Throws an input error, with the line, for anything else that is not JSON.
/// A large record is first shown to `is_wanted` in outline, with only the start of each long list. If that
/// says no, `visit` gets the outline.
void for_each_json_record(std::string_view text, const std::function<void(const Json& record)>& visit,
                          const std::function<bool(const Json& outline)>& is_wanted = nullptr);

}  // namespace sweepd
