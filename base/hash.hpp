#pragma once

#include "base/types.hpp"

namespace sweepd {

/// SHA-256, in hexadecimal.
std::string hash_text(std::string_view text);
std::string hash_file(const Path& path);
/// Of `size` bytes of an open file, from `offset`.
std::string hash_range(int fd, Bytes offset, Bytes size);

}  // namespace sweepd
