#pragma once

#include "base/types.hpp"

namespace sweepd {

/// Text as editors save it, made UTF-8 with LF line ends. Takes UTF-8, UTF-16 and UTF-32, with or
/// without a byte order mark; anything else is read as Windows-1252.
std::string decode_text(std::string bytes);

/// Refuses, as bad input, a binary file or one past `limit`.
std::string read_text_file(const Path& path, Bytes limit);

bool is_utf8(std::string_view text);

}  // namespace sweepd
