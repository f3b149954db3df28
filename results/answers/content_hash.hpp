// XXH3 with 128 bits, in hexadecimal. Every launch's arrays pass through it, and SHA-256 would take longer
// than comparing them.
#pragma once

#include "base/types.hpp"

namespace sweepd {

std::string content_hash(std::string_view data);
/// Of `opening`, and then a part of a file. A large one is shared among a few threads.
std::string content_hash(std::string opening, int fd, Bytes offset, Bytes size);

/// Enough to tell one question's text from another.
std::uint32_t short_hash(std::string_view data);

}  // namespace sweepd
